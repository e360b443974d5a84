"""Parses one logical line with the grammar, and explains it when that fails."""

from __future__ import annotations

import re
import sys
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from talend_nb.errors import DefinitionError, Span
from talend_nb.language.model.values import Code, Input, Name, Option, Value
from talend_nb.language.outline import nesting, require_shallow

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None}
_EXPECTED = {"RPAR": '")"', "RSQB": '"]"', "COMMA": '","', "EQUAL": '"="', "LPAR": '"("', "STRING": "a value"}


@cache
def _parser() -> Lark:
    starts = ["statement", "section", "position", "literal", "option"]
    # Building the tables takes longer than a small job. They are kept where Python keeps bytecode, if it can.
    tables = Path(__file__).with_name("__pycache__") / f"grammar.{sys.implementation.cache_tag}.lark"
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start=starts, parser="lalr", propagate_positions=True, cache=str(tables))


@lru_cache(maxsize=4096)
def _parsed(text: str, rule: str) -> Tree[Token]:
    """The editor parses a job after every edit, and nearly all its lines are as before."""
    return _parser().parse(text, start=rule)


class Line:
    """A parsed line. Its methods turn parts of its tree into the model."""

    def __init__(self, code: Code, rule: str, example: str):
        self.code = code
        require_shallow(code)
        try:
            self.tree: Tree[Token] = _parsed(code.text, rule)
        except UnexpectedInput as error:
            raise self._explain(error, example) from None

    def span(self, part: Tree[Token] | Token) -> Span:
        place = part if isinstance(part, Token) else part.meta
        return self.code.span.part(place.start_pos or 0, place.end_pos or 0)

    def input(self, tree: Tree[Token]) -> Input:
        node, port, alias = (part and str(part) for part in tree.children)
        return Input(str(node), port or None, alias or None, span=self.span(tree))

    def arguments(self, tree: Tree[Token] | None) -> tuple[tuple[Input, ...], tuple[Option, ...]]:
        parts = [part for part in (tree.children if tree else ()) if isinstance(part, Tree)]
        options: dict[str, Option] = {}
        for part in parts:
            if part.data == "option":
                option = self.option(part)
                if option.name in options:
                    raise DefinitionError(f"{option.name} is given twice", option.span)
                options[option.name] = option
        return tuple(self.input(part) for part in parts if part.data == "input"), tuple(options.values())

    def option(self, tree: Tree[Token]) -> Option:
        name, value = tree.children
        return Option(str(name), self.value(value), span=self.span(tree), value_span=self.span(value))

    def options(self, tree: Tree[Token] | None) -> tuple[Option, ...]:
        inputs, options = self.arguments(tree)
        if inputs:
            raise DefinitionError("this takes only options", inputs[0].span, "An option is written name=value.")
        return options

    def value(self, tree: Tree[Token] | Token) -> Value:
        assert isinstance(tree, Tree)
        [part] = tree.children
        if isinstance(part, Tree):
            return tuple(map(self.value, part.children))
        if part.type == "STRING":
            return unquote(part)
        if part.type == "NUMBER":
            return Decimal(part) if "." in part else int(part)
        if part.type == "FORMULA":
            return self.code.part((part.start_pos or 0) + 1, (part.end_pos or 0) - 1)
        return _CONSTANTS.get(part.lower(), Name(str(part), span=self.span(part)))

    def _explain(self, error: UnexpectedInput, example: str) -> DefinitionError:
        text, token = self.code.text, getattr(error, "token", None)
        if token is not None and token.type == "$END":
            end = self.code.span.part(len(text) - 1, len(text))
            if nesting(text)[0] > 0:
                return DefinitionError("a bracket is not closed", end, "Add the closing one.")
            return DefinitionError("this line is not finished", end, example)
        start = error.pos_in_stream or 0
        found = str(token) if token is not None else text[start]
        span = self.code.span.part(start, start + len(found))
        if isinstance(error, UnexpectedCharacters) and found in "\"'`":
            return DefinitionError("this quote is not closed", span, f"End the text with {found} on the same line.")
        if found in "“”‘’":  # noqa: RUF001
            return DefinitionError("this is a curly quote", span, 'Use straight ones: "text".')
        if "\n" in text[:start] and nesting(text[:start])[0] == 0:
            colon = len(text[: text.rindex("\n", 0, start)].rstrip())
            hint = 'End it with ":" if the lines under it are its body.'
            return DefinitionError("this line has indented lines under it", self.code.span.part(colon - 1, colon), hint)
        if re.search(r"\w\s*=\s*[^\s\"'`,()=]*$", text[:start]) and nesting(text[:start])[0] and found in "./\\:-~$":
            return DefinitionError("this value needs quotes", span, 'Write text as "...", and an expression as `...`.')
        expected = [name for kind, name in _EXPECTED.items() if kind in (getattr(error, "accepts", None) or ())]
        hint = f"Expected {' or '.join(expected)}." if expected and nesting(text[:start])[0] else example
        shown = "this text" if found[0] in "\"'" else f'"{found}"'
        return DefinitionError(f"{shown} is not expected here", span, hint)


def unquote(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0])


def literal(code: Code) -> Value:
    """The value that a context variable or a column default is given."""
    line = Line(code, "literal", 'A value is a number, true, false, null, "text" or an `expression`.')
    return line.value(line.tree.children[0])
