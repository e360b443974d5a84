"""The settings of a component or a job, as the values of our options. It remembers which were asked for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from talend_nb.importer.studio.items import Parameters, Row
from talend_nb.importer.studio.java import Computed, PathMap, literal_text, operand, pieces_of, quoted, tidy
from talend_nb.importer.studio.secrets import REDACTED, from_environment, is_secret, scrubbed
from talend_nb.language.model.values import Code, Option, Value
from talend_nb.runtime.engine.state import HOLE

_PRESENTATION = """
    UNIQUE_NAME LABEL HINT COMMENT INFORMATION CONNECTION_FORMAT ACTIVATE DUMMY START STARTABLE SUBTREE_START
    END_OF_FLOW TSTATCATCHER_STATS UPDATE_COMPONENTS JAVA_LIBRARY_PATH SCHEMA_OPT_NUM PARALLELIZE PARALLELIZE_KEEP_EMPTY
    ICONSELECTION COMPONENT_NAME FAMILY VERSION HELP REPOSITORY_ALLOW_AUTO_SWITCH
"""
"""Settings that change no result."""
JOB_VALUES = {"jobName": "job.name", "contextStr": "job.context", "pid": "job.run_id"}
_JAVA_NAMES = {ours: java for java, ours in JOB_VALUES.items()}


class TalendSettings:
    def __init__(self, parameters: Parameters, paths: PathMap):
        self.parameters = parameters
        self.paths = paths
        self._read = set(_PRESENTATION.split())
        self._refused: dict[str, str] = {}

    def hole(self, piece: Computed) -> str | None:
        """What to write in `${}` for a piece of text, if it is one of the job's values."""
        return piece.java if re.fullmatch(r"context\.\w+", piece.java) else None

    def ignore(self, names: str) -> None:
        """Marks settings that change no result."""
        self._read.update(names.split())

    def raw(self, *names: str) -> str:
        """The first that is there: vendors and versions of Studio name some settings differently."""
        self._read.update(names)
        return next((self.parameters[name].value for name in names if name in self.parameters), "")

    def flag(self, name: str, default: bool = False) -> bool:
        return {"true": True, "false": False}.get(self.raw(name), default)

    def rows(self, name: str) -> Sequence[Row]:
        self._read.add(name)
        return self.parameters[name].rows if name in self.parameters else ()

    def ticked(self, table: str, box: str) -> tuple[str, ...]:
        """The columns that a table with a row for each has ticked."""
        return tuple(row.get("SCHEMA_COLUMN", "") for row in self.rows(table) if row.get(box) == "true")

    def expression(self, java: str) -> str:
        return tidy(self.paths.java(java))

    def java(self, *names: str) -> str:
        return self.expression(self.raw(*names))

    def literal(self, name: str, default: str = "") -> str:
        """Text that must be written out."""
        text = literal_text(java) if (java := self.java(name)) else default
        if text is None:
            self.refuse(name)
        return default if text is None else text

    def text(self, *names: str) -> Value:
        """None if it is blank."""
        return self.as_text(self.raw(*names)) or None

    def as_text(self, java: str) -> Value:
        """Plain text, text with `${}` in it, or else an expression in backticks."""
        if not (java := self.expression(java)) or java == "null":
            return None
        pieces = [text] if (text := literal_text(java)) is not None else pieces_of(java)
        if any(isinstance(piece, str) and (not piece.isprintable() or "${" in piece) for piece in pieces):
            return Code(java)
        holes = [piece if isinstance(piece, str) else self.hole(piece) for piece in pieces]
        if None in holes:
            return Code(java)
        return "".join(str(one) if one is piece else f"${{{one}}}" for one, piece in zip(holes, pieces, strict=True))

    def separator(self, *names: str) -> Value:
        return self.as_separator(self.raw(*names))

    def as_separator(self, java: str) -> Value:
        text = literal_text(self.expression(java))
        if text is None or re.search(r"\\[trn]", text) or HOLE.search(text):
            return self.as_text(java)
        return text.replace("\t", r"\t").replace("\r", r"\r").replace("\n", r"\n") or None

    def number(self, *names: str) -> Value:
        """None if it is blank."""
        java = self.java(*names)
        if (text := (literal_text(java) or java).strip('" ')) and re.fullmatch(r"-?[0-9]{1,18}", text):
            return int(text)
        return Code(java) if text else None

    def encoding(self, default: str = "ISO-8859-15") -> Value:
        name = self.raw("ENCODING").strip()
        text = name if re.fullmatch(r"[A-Za-z][\w-]*", name) and "-" in name else self.text("ENCODING") or default
        return {"windows-874": "cp874", "x-macroman": "mac-roman", "cp1047": "cp500"}.get(str(text).lower(), text)

    def secret(self, name: str, *words: str) -> Value:
        """Studio scrambles passwords, and they are left so. One that plainly names a variable goes on doing that."""
        java = tidy(self.raw(name))
        if re.fullmatch(r"context\.\w+", java):
            return self.as_text(java)
        return None if java in ("", '""') else from_environment(*words)

    def refuse(self, name: str, value: str | None = None) -> None:
        """Keeps a setting as it is, so that the job fails its check there."""
        self._refused[name] = self.verbatim(name) if value is None else value

    def allow(self, name: str, *values: str) -> None:
        """Refuses a setting that is neither blank nor one of these."""
        if self.raw(name) not in ("", *values):
            self.refuse(name)

    def verbatim(self, name: str) -> str:
        if (parameter := self.parameters.get(name)) is None:
            return "true"
        if is_secret(name, parameter):
            return REDACTED
        cells = (", ".join(f"{key}={value}" for key, value in row.items()) for row in parameter.rows)
        rows = (
            REDACTED if is_secret(row) or re.search(r"(?i)authorization|cookie|[\w-]key\"", row) else row
            for row in cells
        )
        return scrubbed(parameter.value or "; ".join(rows))

    def leftovers(self) -> tuple[Option, ...]:
        """The refused settings, and every box that is ticked but that nothing asked about."""
        for name, one in self.parameters.items():
            if name not in self._read and one.shown and one.value == "true" and one.kind in ("CHECK", "RADIO"):
                self.refuse(name)
        return tuple(
            Option(re.sub(r"\W", "_", name.upper()), value == "true" or " ".join(value.split()).replace("${", "$ {"))
            for name, value in self._refused.items()
        )


def options_from(**given: Value) -> tuple[Option, ...]:
    """Those that are None are left out."""
    return tuple(Option(name, value) for name, value in given.items() if value is not None)


def as_java(value: Value) -> str:
    """Java for a value that `TalendSettings.as_text` gave."""
    if isinstance(value, Code):
        return operand(value.text)
    pieces = HOLE.split(str(value or ""))
    names = (
        _JAVA_NAMES.get(piece) or _reading(piece) if odd % 2 else quoted(piece) for odd, piece in enumerate(pieces)
    )
    return " + ".join(name for name in names if name != '""') or '""'


def _reading(key: str) -> str:
    return f"globalMap.get({quoted(key.removeprefix('global.'))})" if key.startswith("global.") else key


def joined(*values: Value) -> Value:
    """One text of several."""
    runs = groupby(filter(None, values), lambda value: isinstance(value, Code))
    merged = [one for is_code, run in runs for one in (run if is_code else ["".join(map(str, run))])]
    if any(isinstance(value, Code) for value in merged):
        return Code(" + ".join(map(as_java, merged)))
    return merged[0] if merged else ""


def unescaped(value: Value) -> Value:
    """For an option that escapes what fills its holes, as Talend does not. An expression is taken as it is."""
    holes = list(HOLE.finditer(value)) if isinstance(value, str) else []
    return Code(as_java(value)) if any(hole.start() for hole in holes) else value
