"""Compiles a Java expression."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable
from dataclasses import replace

from talend_nb.errors import DefinitionError, JobError, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.java import conversions, operators
from talend_nb.expressions.java.conversions import assigned, cast
from talend_nb.expressions.java.names import JavaNames
from talend_nb.expressions.java.syntax import Syntax, name_of, short_name, unescaped
from talend_nb.expressions.java.terms import BOXES, NULL, SQL_TYPES, Term, constant
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library import calls
from talend_nb.runtime.java.objects import LETTERS

_NOT_SUPPORTED = {
    "lambda_expression": "a lambda", "method_reference": "a method reference", "switch_expression": "a switch",
    "class_declaration": "a class", "method_declaration": "a method", "labeled_statement": "a label",
    "try_with_resources_statement": "try with resources", "array_creation_expression": "this kind of array",
}  # fmt: skip
_SAME_TYPES = {"StringBuffer": "StringBuilder", "DateFormat": "SimpleDateFormat", "NumberFormat": "DecimalFormat"}
_SAME_TYPES |= {"Encoder": "Base64.Encoder", "Decoder": "Base64.Decoder"}
_SAME_TYPES |= dict.fromkeys(("FileWriter", "BufferedWriter", "PrintWriter"), "Writer")


def unsupported(node: Syntax) -> DefinitionError:
    what = _NOT_SUPPORTED.get(node.kind, f"this {node.kind.replace('_', ' ')}")
    return DefinitionError(f"{what} is not supported here", node.span, "A routine or tPython can do it in Python.")


def type_named(node: Syntax) -> str:
    name = short_name(node.text)
    return _SAME_TYPES.get(name, name)


class Expression:
    def __init__(self, work: Work, names: JavaNames):
        self.work = work
        self.names = names

    def value(self, node: Syntax) -> Term:
        compile: Callable[[Syntax], Term] | None = getattr(self, f"_{node.kind}", None)
        try:
            if node.kind.endswith(("integer_literal", "floating_point_literal")):
                return _number(node.text)
            if compile is None:
                raise unsupported(node)
            result = compile(node)
        except JobError as error:
            error.span = error.span or node.span
            raise
        return replace(result, source=" ".join(node.text.split())[:60]) if node.span.text else result

    def typed(self, node: Syntax, type: str) -> Term:
        """The value, as a variable of the type takes it."""
        value = self._text_array(node) if node.kind == "array_initializer" else self.value(node)
        try:
            return assigned(self.work, value, type)
        except JobError as error:
            error.span = node.span
            raise

    def condition(self, node: Syntax) -> Term:
        return self.work.hold(self.typed(node, "boolean"))

    def _parenthesized_expression(self, node: Syntax) -> Term:
        return self.value(node.children[0])

    def _true(self, node: Syntax) -> Term:
        return constant(node.kind == "true")

    _false = _true

    def _null_literal(self, node: Syntax) -> Term:
        return NULL

    def _string_literal(self, node: Syntax) -> Term:
        return constant(unescaped(node))

    def _character_literal(self, node: Syntax) -> Term:
        if len(text := unescaped(node)) != 1 or text > "\uffff":
            raise DefinitionError("single quotes hold one character in Java", hint=f'Write "{text}".')
        return constant(text, "char")

    def _identifier(self, node: Syntax) -> Term:
        return self.names.bare(node)

    def _field_access(self, node: Syntax) -> Term:
        owner, name = node["object"], name_of(node["field"])
        if class_name := self._class_named(owner):
            return calls.call(self.work, class_name, name, None, None, node["field"].span)
        if owner.kind == "identifier" and not self.names.is_value(owner.text):
            return self.names.member(owner, node["field"])
        value = self.value(owner)
        return calls.call(self.work, value.type, name, value, None, node["field"].span)

    def _class_named(self, node: Syntax) -> str | None:
        name = short_name(node.text)
        if self.names.is_value(name) or self.work.scope.knows(name):
            return None
        is_class = calls.is_class(name, self.work.scope) or re.fullmatch(r"(?:javax?|org|com)\.[a-z\d.]+[A-Z]\w*", name)
        return name if is_class or (name != node.text and re.fullmatch(r"[A-Z]\w*", name)) else None

    def _method_invocation(self, node: Syntax) -> Term:
        owner, name = node.get("object"), node["name"]
        if owner is None:
            hint = "Java calls a method on a value or a class, such as row1.name.trim() or Math.abs(x)."
            if name.text in self.work.scope.routines:
                return calls.call(self.work, "", name.text, None, self._arguments(node), name.span)
            if not self.names.in_class:
                raise DefinitionError(f"there is no function {name.text}", name.span, hint)
            return calls.call(self.work, self.names.in_class, name.text, None, self._arguments(node), name.span)
        if owner.text in self.names.SERVICES:
            return self.names.service(owner.text, name, self._arguments(node))
        if class_name := self._class_named(owner):
            return calls.call(self.work, class_name, name.text, None, self._arguments(node), name.span, self.names)
        if owner.kind == "identifier" and owner.text[0].isupper() and not self.names.is_value(owner.text):
            hint = suggest(owner.text, calls.classes(self.work.scope), "classes") or ""
            hint = hint * hint.startswith("Did")
            hint = f'{hint} Declare one of your own with "routine {owner.text}.{name.text}(...) -> type:".'.strip()
            raise DefinitionError(f"there is no class or routine {owner.text}", owner.span, hint)
        value, arguments = self.value(owner), self._arguments(node)
        if done := self.names.stateful_call(f"{value.type}.{name.text}", [value, *arguments]):
            return done
        result = calls.call(self.work, value.type, name.text, value, arguments, name.span)
        empties = (value.type, name.text) == ("MessageDigest", "digest")
        if empties or calls.changes(value.type, name.text):
            while owner.kind == "method_invocation" and owner.get("object"):
                owner = owner["object"]
            if owner.kind == "identifier" and self.names.is_value(owner.text):
                self.names.assign(owner, calls.evaluate(self.work, "x.reset()", x=value) if empties else result)
        return result

    def _arguments(self, node: Syntax) -> list[Term]:
        return [self.value(argument) for argument in node["arguments"].children]

    def _object_creation_expression(self, node: Syntax) -> Term:
        if node.children[-1].kind == "class_body":
            raise unsupported(node)
        return calls.call(
            self.work, type_named(node["type"]), "new", None, self._arguments(node), node["type"].span, self.names
        )

    def _array_creation_expression(self, node: Syntax) -> Term:
        if node["type"].text != "String" or not node.get("value"):
            raise unsupported(node)
        return self._text_array(node["value"])

    def _text_array(self, node: Syntax) -> Term:
        items = trees.call("list_value", *(self.typed(item, "String").tree for item in node.children))
        return self.work.sql("CAST($x AS varchar[])", "String[]!", x=items)

    def _array_access(self, node: Syntax) -> Term:
        work = self.work
        items, index = self.items(node["array"]), self.typed(node["index"], "int")
        parts = {"items": items, "i": work.hold(index)}
        cause = f"ArrayIndexOutOfBoundsException: {items.source} has no such item"
        work.fail("$i < 0 OR $i >= len($items)", cause, **parts)
        return self.item(items, work.sql("CAST($i AS bigint) + 1", "long", **parts))

    def items(self, node: Syntax) -> Term:
        """An array as a list of texts. Those of a byte[] are in hex."""
        work, value = self.work, self.value(node)
        if value.type != "byte[]":
            return work.hold(work.required(assigned(work, value, "String[]")))
        pairs = work.sql("regexp_extract_all($x, '..')", "String[]!", x=work.required(value))
        return replace(work.hold(pairs), type="byte[]", source=value.source)

    def item(self, items: Term, place: Term) -> Term:
        """Counted from 1."""
        text = self.work.sql("list_extract($l, $i)", "String", l=items, i=place)
        if items.type != "byte[]":
            return text
        return self.work.sql("CAST(xor(CAST('0x' || $x AS int), 128) - 128 AS tinyint)", "byte", x=text)

    def _cast_expression(self, node: Syntax) -> Term:
        type = type_named(node["type"])
        if type not in SQL_TYPES and type not in LETTERS:
            raise DefinitionError(f"the type {type} is not supported", node["type"].span)
        return cast(self.work, self.value(node["value"]), type)

    def _instanceof_expression(self, node: Syntax) -> Term:
        value, type = self.value(node["left"]), type_named(node["right"])
        if type not in LETTERS or node.get("name"):
            raise unsupported(node)
        return conversions.is_instance(self.work, value, type)

    def _unary_expression(self, node: Syntax) -> Term:
        if re.fullmatch(r"-\s*(2147483648|9223372036854775808[lL])", node.text):
            return constant(-(2**63), "long") if node.text[-1] in "lL" else constant(-(2**31))
        return operators.unary(self.work, node["operator"].text, self.value(node["operand"]))

    def _binary_expression(self, node: Syntax) -> Term:
        chain = []
        while node.kind == "binary_expression":  # not by recursion, since texts are joined by the hundred
            chain.append(node)
            node = node["left"]
        result = self.value(node)
        for count, step in enumerate(reversed(chain), 1):
            sign = step["operator"].text
            try:
                if sign in ("&&", "||"):
                    result = self._short_circuit(sign == "&&", result, step["right"])
                else:
                    result = operators.binary(self.work, sign, result, self.value(step["right"]))
            except JobError as error:
                error.span = error.span or step["operator"].span
                raise
            result = result if count % 16 else self.work.hold(result)
        return result

    def _short_circuit(self, both: bool, left: Term, node: Syntax) -> Term:
        work = self.work
        left = work.hold(assigned(work, left, "boolean"))
        right = self.names.branch(left, lambda: self.typed(node, "boolean"), outcome=both)
        result = work.sql("$a AND $b" if both else "$a OR $b", "boolean", a=left, b=right)
        present = left.present_if.get(both, frozenset()) | right.present_if.get(both, frozenset())
        return replace(result, present_if={both: present})

    def _ternary_expression(self, node: Syntax) -> Term:
        work, test = self.work, self.condition(node["condition"])
        first = self.names.branch(test, lambda: self.value(node["consequence"]))
        second = self.names.branch(test, lambda: self.value(node["alternative"]), outcome=False)
        type = conversions.common_type(first, second)
        if first.type != second.type:
            with work.under(test):
                first = _as_branch(work, first, second, type)
            with work.under(test, False):
                second = _as_branch(work, second, first, type)
        return conversions.either(work, test, first, second)

    def _assignment_expression(self, node: Syntax) -> Term:
        target, sign = node["left"], node["operator"].text[:-1]
        if not sign:
            return self.names.assign(target, self.value(node["right"]))
        return self._change(target, sign, self.value(target), self.value(node["right"]))

    def _update_expression(self, node: Syntax) -> Term:
        target, prefixed = node.children[0], node.text[0] in "+-"
        before = self.value(target)
        after = self._change(target, node.text[0 if prefixed else -1], before, constant(1))
        return after if prefixed else before

    def _change(self, target: Syntax, sign: str, before: Term, by: Term) -> Term:
        result = operators.binary(self.work, sign, before, by)
        return self.names.assign(target, cast(self.work, result, before.primitive) if result.type in BOXES else result)


def _as_branch(work: Work, value: Term, other: Term, type: str) -> Term:
    if value.type == "null":
        return replace(other, tree=trees.cast(value.tree, other.sql), type=type, nullable=True, constant=None)
    return value if value.type == type else cast(work, value, type)


def _number(text: str) -> Term:
    digits = text.replace("_", "").lower()
    if whole := re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(l?)", digits):
        value, bits = int(re.sub(r"^0(?=\d)", "0o", whole[1]), 0), 64 if whole[2] else 32
        if value >= 2 ** (bits - (digits[0] != "0")):
            raise DefinitionError(f"{text} is too large", hint=None if whole[2] else f"A long is written {text}L.")
        return constant(value - 2**bits * (value >= 2 ** (bits - 1)), "long" if whole[2] else "int")
    if digits.startswith("0x") or not re.search("[.efd]", digits):
        raise DefinitionError(f"{text} is not a number that can be used")
    number = float(digits.rstrip("fd"))
    if math.isinf(number) or (digits.endswith("f") and number >= 3.4028235677973366e38):
        raise DefinitionError(f"{text} is too large")
    return constant(struct.unpack("f", struct.pack("f", number))[0], "float") if "f" in digits else constant(number)
