"""Waiting for the files of a folder to change."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal

from talend_nb.errors import NeedsRun
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.engine.plan import LoopStep
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.steps.actions.loops import ListFiles

EVENTS = ("PRESENT", "CREATED", "UPDATED", "DELETED")
Seen = dict[str, tuple[int, int]]


@option_group
class WatchOptions:
    directory: str = option("The folder to watch", kind="path")
    mask: tuple[str, ...] = option('Watch only the names that match, such as "*.csv"', ())
    recursive: bool = option("Watch subfolders too", False)
    case_sensitive: bool = option("Tell upper from lower case when matching names", True)
    event: Literal["created", "updated", "deleted", "any"] = option(
        "Wait for a file to be created, updated or deleted, or for any of these", "created"
    )
    present: bool = option("Also count the files that are already there at the start", False)
    seconds: float = option("Seconds between two checks of the folder", 1)
    settle: float = option("Seconds that a file must stay unchanged first, so that it is not read half written", 0)
    max_looks: int | None = option("Stop, with no error, after this many checks. By default it waits forever", None)
    once: bool = option("Stop after the first file. With false, keep watching", True)


@dataclass(frozen=True, kw_only=True)
class WatchFolder(WatchOptions, LoopStep):
    """Each look at the folder gives one round at most. It pauses only after a look that found nothing."""

    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        if self.once and first:
            return
        resolve = session.state.resolve
        filled = replace(self, **{name: resolve(value) for name, value in vars(self).items()})
        known = filled._look(session)
        waiting = list(known) if filled.present else []
        for number in count(1) if filled.max_looks is None else range(1, filled.max_looks + 1):
            if not waiting and session.environment.dry:
                raise NeedsRun(f"{self.node} needs a run: it waits for a file")
            if not (found := ("PRESENT", waiting.pop(0)) if waiting else filled._change(known, session)):
                _pause(session, filled.seconds)
                continue
            paths = {f"{event}_FILE": found[1] if event == found[0] else None for event in EVENTS}
            yield self.own({**paths, "FILENAME": os.path.basename(found[1]), "CURRENT_ITERATION": number})
            if filled.once:
                return

    def _look(self, session: Session) -> Seen:
        folder, seen = Path(os.path.abspath(session.environment.path(self.directory))), Seen()
        listing = ListFiles(
            self.node,
            directory=self.directory,
            masks=self.mask,
            recursive=self.recursive,
            case_sensitive=self.case_sensitive,
        )
        for path in sorted(listing.find(folder), key=str) if folder.is_dir() else ():
            with suppress(FileNotFoundError):
                seen[str(path)] = (facts := path.stat()).st_size, round(facts.st_mtime * 1e6)
        return seen

    def _change(self, known: Seen, session: Session) -> tuple[str, str] | None:
        """The first that counts. `known` takes it in, and all that do not count."""
        now = self._look(session)
        for path in (path for path in [*now, *known] if now.get(path) != known.get(path)):
            event = "DELETED" if path not in now else "UPDATED" if path in known else "CREATED"
            counts = self.event in ("any", event.lower())
            if counts and self.settle and path in now:
                _pause(session, self.settle)
                if self._look(session).get(path) != now[path]:
                    continue
            known.pop(path, None)
            known |= {path: now[path]} if path in now else {}
            if counts:
                return event, path
        return None


def _pause(session: Session, seconds: float) -> None:
    session.run.stopping.wait(seconds)
    session.check_stop()
