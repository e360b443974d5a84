"""The settings of a job or its project that stand for components: loading the context, and writing logs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from talend_nb.importer.studio.draft import JobDraft, unused
from talend_nb.importer.studio.items import TalendParameter
from talend_nb.importer.studio.settings import TalendSettings, joined, options_from
from talend_nb.language.model.job import Node, Trigger
from talend_nb.language.model.values import Input, Option, Value

_LOGS = {
    "ON_STATCATCHER_FLAG": ("tStatCatcher", "FILENAME_STATS"),
    "ON_LOGCATCHER_FLAG": ("tLogCatcher", "FILENAME_LOGS"),
    "ON_METERCATCHER_FLAG": ("tFlowMeterCatcher", "FILENAME_METTER"),
}
_CAUGHT = {"java_exception": "RUNTIME_ERRORS", "tdie": "USER_ERRORS", "twarn": "USER_WARNING"}


class ImplicitComponents:
    def __init__(self, draft: JobDraft):
        self._draft = draft
        self.refused: list[Option] = []
        self.first = list(self._loading(self._settings("IMPLICITCONTEXT", "implicitContextSettings")))
        self.last = list(self._logs(self._settings("STATANDLOG", "statAndLogsSettings")))

    def _settings(self, name: str, section: str) -> TalendSettings:
        draft = self._draft
        own: Mapping[str, TalendParameter] = draft.process.parameters
        follows = own.get(f"{name}_USE_PROJECT_SETTINGS", TalendParameter("true")).value == "true"
        project = draft.repository.workspace.project_settings(draft.item, section) if follows else {}
        return TalendSettings({**project, **own}, draft.repository.paths)

    def _node(self, name: str, type: str, input: Node | None = None, /, **options: Value) -> Node:
        return Node(
            unused(name, self._draft.taken), type, (Input(input.name),) if input else (), options_from(**options)
        )

    def _loading(self, settings: TalendSettings) -> Iterator[Node]:
        sources = [settings.flag(f"FROM_{kind}_FLAG_IMPLICIT_CONTEXT") for kind in ("FILE", "DATABASE")]
        if not settings.flag("IMPLICIT_TCONTEXTLOAD") or not any(sources):
            return
        separator = re.sub(r"\\(\W)", r"\1", settings.literal("FIELDSEPARATOR"))
        if sources[1] or not separator:
            self.refused.append(Option("IMPLICIT_TCONTEXTLOAD", True))
            return
        yield (start := self._node("before_all", "tPrejob"))
        path = settings.text("IMPLICIT_TCONTEXTLOAD_FILE")
        forgiving = {"on_missing": "skip", "on_unknown": "ignore", "on_error": "skip"}
        yield (load := self._node("implicit_context", "tContextLoad", path=path, separator=separator, **forgiving))
        self._draft.triggers.append(Trigger("OnComponentOk", start.name, load.name))

    def _logs(self, settings: TalendSettings) -> Iterator[Node]:
        for flag, (type, file) in _LOGS.items():
            if not settings.flag(flag):
                continue
            if settings.flag("ON_DATABASE_FLAG") and not self.refused:
                self.refused.append(Option("ON_DATABASE_FLAG", True))
            if not (settings.flag("ON_FILES_FLAG") or settings.flag("ON_CONSOLE_FLAG")):
                continue
            options: dict[str, Value] = {}
            if type == "tLogCatcher":
                options = {f"catch_{ours}": settings.flag(f"CATCH_{name}", True) for ours, name in _CAUGHT.items()}
            elif type == "tStatCatcher":
                options = {"components": settings.flag("CATCH_REALTIME_STATS")}
            yield (catcher := self._node(f"job_{file.removeprefix('FILENAME_').lower()}", type, **options))
            if settings.flag("ON_CONSOLE_FLAG"):
                yield self._node(f"{catcher.name}_console", "tLogRow", catcher)
            if settings.flag("ON_FILES_FLAG"):
                path = joined(settings.text("FILE_PATH"), "/", settings.text(file))
                layout: dict[str, Value] = {"separator": ";", "header": False, "quoting": "none", "append": True}
                yield self._node(
                    f"{catcher.name}_file", "tFileOutputDelimited", catcher, path=path, check_append=False, **layout
                )
