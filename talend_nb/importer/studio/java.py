"""The Java in a job's settings: tidied for job text, or taken apart where it is only text and names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from talend_nb.errors import JobError
from talend_nb.expressions.java.syntax import Syntax, parse_expression, unescaped
from talend_nb.language.model.values import Code

_STRING = r'"(?:\\.|[^"\\\n])*"'
TOKEN = re.compile(rf"(?P<literal>{_STRING}|'(?:\\.|[^'\\\n])*')|(?P<gap>(?:\s|//[^\n]*|/\*(?s:.*?)\*/)+)")
_LONG_LITERALS = re.compile(r'//[^\n]*|/\*.*?\*/|\'(?:\\.|[^\'\\\n])\'|(?P<text>"(?:\\.|[^"\\])*")', re.DOTALL)
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_WIDTH = 100


def quoted(text: str) -> str:
    """A string literal. It has no backtick, so that it can stand in an option."""
    plain = (_ESCAPES.get(c) or (c if c.isprintable() and c != "`" else _unicode_escape(c)) for c in text)
    return f'"{"".join(plain)}"'


def _unicode_escape(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def tidy(expression: str) -> str:
    """Without comments or a closing semicolon, and on one line unless it is long."""

    def spaced(token: re.Match[str], breaks: bool) -> str:
        literal = token["literal"] or ""
        literal = literal if literal.isprintable() else re.sub(r"[^ -~]", lambda c: quoted(c[0])[1:-1], literal)
        return literal.replace("`", "\\u0060") or ("\n" if breaks and "\n" in token[0] else " ")

    line = TOKEN.sub(lambda token: spaced(token, False), expression).strip().rstrip("; ")
    if len(line) <= _WIDTH:
        return line
    lines = TOKEN.sub(lambda token: spaced(token, True), expression).strip().rstrip("; \n")
    return re.sub(r" ?:\n", "\n: ", lines)  # a line that ends in a colon would open a body


def on_one_line(java: str) -> str:
    """In a query or a message, Studio lets a literal run over several lines."""
    return _LONG_LITERALS.sub(lambda token: re.sub(r"\r\n?|\n", r"\\n", token[0]) if token["text"] else token[0], java)


def with_names(code: str, texts: Mapping[str, str]) -> str:
    """The code with a literal in the place of each of some variables, unless it has its own of that name."""
    free = [name for name in texts if not re.search(rf"\b{name}\s*=(?!=)", code)]
    pattern = rf"{TOKEN.pattern}|(?<![\w.])(?P<name>{'|'.join(free) or '(?!)'})\b"
    return re.sub(pattern, lambda token: quoted(texts[token["name"]]) if token["name"] else token[0], code)


def with_link(code: str, others: Mapping[str, set[str]], link: str) -> str:
    """The code with one link's name where it only reads some columns of others."""
    pattern = rf"{TOKEN.pattern}|(?<![\w.])(?P<link>\w+)\.(?P<column>\w+)\b(?!\s*(?:[-+*/]?=(?!=)|\+\+|--))"

    def renamed(token: re.Match[str]) -> str:
        return f"{link}.{token['column']}" if token["column"] in others.get(token["link"], ()) else token[0]

    return re.sub(pattern, renamed, code)


def _parsed(expression: str) -> Syntax | None:
    with suppress(JobError, RecursionError):
        return parse_expression(Code(expression)) if expression.strip() else None
    return None


def _bare(node: Syntax) -> Syntax:
    while node.kind == "parenthesized_expression":
        node = node.children[0]
    return node


@dataclass(frozen=True)
class Computed:
    """A piece of a text that is not written out. `key` is set for what `globalMap.get` reads, and `cast` with it."""

    java: str
    key: str = ""
    cast: str = ""


Piece = str | Computed


def pieces_of(expression: str) -> list[Piece]:
    """What an expression joins with `+`, with literals as their text. It is one piece unless it starts with text."""
    if re.fullmatch(r'"[^"\\\n]*"', expression):
        return [expression[1:-1]]
    if (node := _parsed(expression)) is None:
        return [Computed(expression)]
    operands, node = [], _bare(node)
    while node.kind == "binary_expression" and node["operator"].text == "+":
        operands.append(_bare(node["right"]))
        node = _bare(node["left"])
    joined: list[Piece] = []
    for piece in map(_piece, [node, *reversed(operands)]):
        if isinstance(piece, str) and joined and isinstance(joined[-1], str):
            piece = f"{joined.pop()}{piece}"
        joined.append(piece)
    return joined


def _enclosed(node: Syntax) -> str:
    return (
        f"({node.text})"
        if node.kind in ("binary_expression", "ternary_expression", "assignment_expression")
        else node.text
    )


def operand(expression: str) -> str:
    """In parentheses, if it needs them beside an operator."""
    return _enclosed(node) if (node := _parsed(expression)) else f"({expression})"


def _piece(node: Syntax) -> Piece:
    with suppress(JobError):
        if node.kind == "string_literal":
            return unescaped(node)
    cast, inner = (node["type"].text, _bare(node["value"])) if node.kind == "cast_expression" else ("", node)
    read = re.fullmatch(r'globalMap\s*\.\s*get\s*\(\s*"([^"\\]*)"\s*\)', inner.text)
    return Computed(_enclosed(node), read[1] if read else "", cast)


def literal_text(expression: str) -> str | None:
    """The text that an expression stands for, if it is only literals. Studio saves a double quote as three."""
    if (expression := tidy(expression)) == '"""':
        return '"'
    if re.fullmatch(r"'[^'\\]'", expression):
        return expression[1]
    first, *others = pieces_of(expression)
    return first if isinstance(first, str) and not others else None


def listed(expressions: str) -> list[str]:
    """The items of `a, b, c`."""
    node = _parsed(f"f({expressions})")
    return [one.text for one in node["arguments"].children] if node and node.get("arguments") else [expressions]


@dataclass(frozen=True)
class PathMap:
    """Prefixes of paths, and what takes their place. Either slash will do, and on Windows' paths either case."""

    prefixes: Sequence[tuple[str, str]] = ()

    def text(self, text: str) -> str:
        path = text.replace("\\", "/")
        for old, new in sorted(self.prefixes, key=lambda pair: -len(pair[0])):
            old = old.replace("\\", "/").rstrip("/")
            flags = re.IGNORECASE if re.match(r"[A-Za-z]:|//", old) else re.NOFLAG
            if start := re.match(rf"{re.escape(old)}(?=/|\Z)", path, flags):
                return (new.rstrip("/\\") if new else ".") + path[start.end() :]
        return text

    def java(self, code: str) -> str:
        def mapped(token: re.Match[str]) -> str:
            text = literal_text(token[0]) if token[0][0] == '"' else None
            return token[0] if text is None or self.text(text) == text else quoted(self.text(text))

        return TOKEN.sub(mapped, code) if self.prefixes else code
