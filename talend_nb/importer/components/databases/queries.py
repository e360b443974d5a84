"""SQL that Talend puts together in Java."""

from __future__ import annotations

import re
import textwrap

from talend_nb.importer.studio.java import Computed, on_one_line, pieces_of
from talend_nb.importer.studio.part import Part
from talend_nb.language.model.values import Code, Value

_MEANS_MORE_HERE = re.compile(r"\$\{|(?<![:\w]):[^\W\d]\w*\.\w|(?<![\w.])context\.\w|^\s*#", re.MULTILINE)
_TAKES_PARAMETERS = re.compile(r"(?i)[\s(]*(select|with|insert|update|delete|merge)\b")
_BEFORE_NAME = re.compile(r"""(?i)(\b(from|join|into|update|table|exists)\s+["`[]?\w*|\.["`[]?\w*)\Z""")
_BEFORE_TYPED_TEXT = re.compile(r"(?i)(\w|\b(date|time|timestamp|interval)\s*)'[^']*\Z")


def query_of(part: Part, name: str = "QUERY") -> tuple[str, Value]:
    return query_in(part, on_one_line(part.raw(name)))


def query_in(part: Part, java: str) -> tuple[str, Value]:
    """The query as a body, with the job's values bound. If that cannot be done, it is an expression instead."""
    java = part.expression(java)
    sql = ""
    for piece, following in zip(pieces := pieces_of(java), [*pieces[1:], ""], strict=True):
        text = _value(part, piece, sql, following) if isinstance(piece, Computed) else piece
        if text is None or (isinstance(piece, str) and _MEANS_MORE_HERE.search(piece)):
            return "", Code(java) if java else None
        sql += text
    first, _, rest = "\n".join(line.rstrip() for line in sql.expandtabs(4).strip().splitlines()).partition("\n")
    if any("\n" in text for text in re.findall(r"--[^\n]*|('[^']*')", sql)):  # indenting it would change that text
        return "", Code(java)
    return f"{first}\n{textwrap.dedent(rest)}".strip(), None


def _value(part: Part, piece: Computed, before: str, after: object) -> str | None:
    hole = part.hole(piece)
    if hole is None or not before.strip():
        return None
    if re.sub(r"--[^\n]*", "", before).count("'") % 2:
        bound = _TAKES_PARAMETERS.match(before) and not _BEFORE_TYPED_TEXT.search(before)
        return f"${{{hole}}}" if bound else None
    if _BEFORE_NAME.search(before) or re.match(r'["`\]]?\.', str(after)):
        return f"${{{hole}}}"
    owner, _, name = hole.partition(".")
    type = part.draft.variables.get(name) if owner == "context" else part.row[name].type if name in part.row else None
    is_number = piece.cast in ("Integer", "Long") or type in ("int", "bigint", "smallint")
    return f":{hole}" if is_number and _TAKES_PARAMETERS.match(before) and re.search(r"[=<>(,]\s*\Z", before) else None
