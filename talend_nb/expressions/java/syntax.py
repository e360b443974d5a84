"""Parses Java with tree-sitter, and reads its literals."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from talend_nb.errors import DefinitionError, Span
from talend_nb.language.model.values import Code
from talend_nb.language.outline import require_shallow, without_comments

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_KEYWORDS = (
    "class|default|new|case|int|long|short|double|float|char|byte|package|return|final|public|static|this|do|for"
)
_ODD_NAME = re.compile(
    rf"""(?<=[\w ]\.)(?P<name>"(?:[^"\n]|"")+"|(?:{_KEYWORDS})\b)|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
)
_ESCAPE = re.compile(r"\\(?:u+(?P<hex>[0-9a-fA-F]{4})|(?P<octal>[0-3]?[0-7]{1,2})|(?P<other>.))", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "s": " ", "\\": "\\", '"': '"', "'": "'"}
_OPENING = "Object o = "


@dataclass(frozen=True)
class Syntax:
    """A node of the parse tree, with its place in the code."""

    node: Node
    code: Code
    shift: int

    @property
    def kind(self) -> str:
        return self.node.type

    @property
    def part(self) -> Code:
        start, end = (min(max(0, at - self.shift), len(self.code.text)) for at in self.node.byte_range)
        return self.code.part(start, end)

    @property
    def text(self) -> str:
        return self.part.text

    @property
    def span(self) -> Span:
        return self.part.span

    @property
    def children(self) -> list[Syntax]:
        return [self._of(child) for child in self.node.named_children if not child.type.endswith("comment")]

    def all(self, field: str) -> list[Syntax]:
        return [self._of(child) for child in self.node.children_by_field_name(field)]

    def get(self, field: str) -> Syntax | None:
        return next(iter(self.all(field)), None)

    def __getitem__(self, field: str) -> Syntax:
        return self.all(field)[0]

    def find(self, *kinds: str) -> list[Syntax]:
        """Its descendants of these kinds, in text order."""
        found, pending = [], [self.node]
        while pending:
            node = pending.pop()
            found += [self._of(node)] * (node.type in kinds)
            pending += reversed(node.children)
        return found

    def _of(self, node: Node) -> Syntax:
        return Syntax(node, self.code, self.shift)


@cache
def _language() -> Language:
    import tree_sitter_java
    from tree_sitter import Language

    return Language(tree_sitter_java.language())


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Node:
    from tree_sitter import Parser

    return Parser(_language()).parse(text.encode()).root_node


def _root(code: Code, before: str, after: str, what: str) -> Syntax:
    """The parser sees plain ASCII of the same length, so that its offsets are ours and any column name will do."""
    require_shallow(code, java=True)
    text = re.sub(r"[^\0-\x7f]", "_", without_comments(code.text, java=True).replace("\xa0", " "))
    text = _ODD_NAME.sub(lambda match: "_" * len(match[0]) if match["name"] else match[0], text)
    node = _parsed(before + text + after)
    root = Syntax(node, code, len(before))
    if not node.has_error:
        return root
    while not node.is_error and (faulty := [child for child in node.children if child.has_error or child.is_missing]):
        node = faulty[0]
    at = min(max(0, node.start_byte - len(before) - node.is_missing), len(code.text) - 1)
    span = code.span.part(at, max(at + 1, min(node.end_byte - len(before), len(code.text))))
    hint = f'Expected "{node.type}".' if node.is_missing and not node.is_named and not before else None
    raise DefinitionError(
        f"this is not {what}", span, hint or "Look for a missing operand, operator, quote or bracket."
    )


def parse_expression(code: Code) -> Syntax:
    statements = _root(code, _OPENING, "\n;", "a Java expression").children
    if len(statements) != 1 or len(statements[0].all("declarator")) != 1:
        raise DefinitionError("one expression is expected here", code.span)
    return statements[0]["declarator"]["value"]


def parse_statements(code: Code) -> Syntax:
    return _root(code, "", "", "Java code")


def unescaped(literal: Syntax) -> str:
    """The text that a string or character literal stands for."""

    def meant(escape: re.Match[str]) -> str:
        if escape["other"] and escape["other"] not in _ESCAPES:
            raise DefinitionError(f"Java has no escape {escape[0]}", literal.span, "Write a backslash as \\\\.")
        return _ESCAPES.get(escape["other"]) or chr(
            int(escape["hex"], 16) if escape["hex"] else int(escape["octal"], 8)
        )

    if literal.text.startswith('"""') or "\n" in literal.text:
        raise DefinitionError("text must end on the line where it starts", literal.span, 'Join "lines\\n" with +.')
    return _ESCAPE.sub(meant, literal.text[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def name_of(identifier: Syntax) -> str:
    text = identifier.text
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


_PACKAGES = (
    r"java\.(?!sql)(?:[a-z]+\.)+|javax\.xml\.bind\.|routines\.(?:system\.)?"
    r"|org\.apache\.commons\.(?:codec|lang3?)\.(?:[a-z]+\.)*"
)


def short_name(dotted: str) -> str:
    """`java.util.Date` is `Date`. Dates of java.sql print differently, and so keep their package."""
    return re.sub(rf"\s+|^(?:{_PACKAGES})(?=[A-Z])", "", dotted)
