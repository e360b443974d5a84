"""Java's conversions: widening, casts, boxing, Object, and values as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java import decimals
from talend_nb.expressions.java.terms import BOXES, NUMBERS, PRIMITIVES, Term, blank, constant, sql_type_of, term
from talend_nb.expressions.java.work import Work
from talend_nb.runtime.java.objects import LETTERS

DATE_TEXT = "EEE MMM dd HH:mm:ss zzz y"
LONG_HINT = "A bigint column is a Long: write x.intValue(), or declare the column as int."
_WHOLE_BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}
_TEXT_HOLDERS = ("StringBuilder", "File", "Path")


def widens(source: str, target: str) -> bool:
    if source == "char":
        return target in ("char", *NUMBERS[2:])
    return source == target or (source in NUMBERS and target in NUMBERS[NUMBERS.index(source) :])


def fits(value: Term, type: str, boxing: bool = True) -> bool:
    """Whether Java takes the value as an argument of this type."""
    if type in BOXES:
        return widens(value.primitive if boxing else value.type, type)
    if type == "Object":
        return (boxing or value.type not in BOXES) and not value.is_helper
    return value.type in (type, "null") or (boxing and BOXES.get(value.type) == type)


def promoted(*values: Term) -> str:
    return max(("int", *(value.primitive for value in values if value.primitive != "char")), key=NUMBERS.index)


def assigned(work: Work, value: Term, type: str) -> Term:
    """The value as a variable of the type takes it."""
    small = (
        value.constant is not None and value.type == "int" and PRIMITIVES.get(type, type) in ("byte", "short", "char")
    )
    if not small and not fits(value, type):
        hint = "Convert it, such as with a cast, String.valueOf(x) or Integer.parseInt(x)."
        hint = LONG_HINT if value.primitive == "long" and type in ("int", "Integer") else hint
        raise DefinitionError(f"{type} is needed here, and this is {value.type}", hint=hint)
    return cast(work, cast(work, value, PRIMITIVES.get(type, type)) if small else value, type)


def cast(work: Work, value: Term, type: str) -> Term:
    if value.type == "Date" and value.sql != "timestamp":
        value = replace(value, tree=trees.cast(value.tree, "timestamp"), sql="timestamp")
    if value.type == type:
        return value
    if value.type == "null" and type not in BOXES:
        return blank(type)
    if type == "Object":
        return _as_object(work, value)
    if value.type == "Object" and BOXES.get(type, type) in LETTERS:
        return cast(work, _from_object(work, value, BOXES.get(type, type)), type)
    if BOXES.get(value.type) == type:
        return replace(value, type=type)
    if value.primitive == type:
        return replace(work.required(value), type=type)
    if value.is_number and type in (*NUMBERS, "char"):
        return _number(work, cast(work, value, value.primitive), type)
    raise DefinitionError(f"{value.type} cannot be cast to {type}", hint="Use a method, such as String.valueOf(x).")


def _number(work: Work, value: Term, type: str) -> Term:
    source = value.type
    if source == "char":
        code = work.sql("unicode($x)", "int", x=value) if value.constant is None else constant(ord(value.constant))
        return cast(work, code, type)
    if widens(source, type):
        if source == "int" and value.constant is not None and type != "float":
            return constant(value.constant, type)
        return work.sql(f"CAST($x AS {sql_type_of(type)})", type, x=value)
    value = work.hold(value)
    if type == "float":
        return work.sql("java_to_float($x)", type, x=value)
    if source in ("float", "double"):
        whole = "long" if type == "long" else "int"
        return cast(work, work.sql(f"java_to_{whole}(CAST($x AS double))", whole, x=value), type)
    if type == "char":
        return work.sql("java_to_char(CAST($x AS bigint))", type, x=value)
    half = 2 ** (_WHOLE_BITS[type] - 1)
    return work.sql(
        f"CAST(xor(CAST($x AS bigint) & {2 * half - 1}, {half}) - {half} AS {sql_type_of(type)})", type, x=value
    )


def _as_object(work: Work, value: Term) -> Term:
    letter = LETTERS.get(BOXES.get(value.type, value.type))
    if letter is None:
        raise DefinitionError(f"a {value.type} cannot be used as an Object")
    text = decimals.as_text(work, value) if value.type == "BigDecimal" else value
    return replace(work.sql(f"'{letter}' || CAST($x AS varchar)", "Object", x=text), nullable=value.nullable)


def _unpacked(work: Work, value: Term, type: str) -> Term:
    return replace(work.sql(f"TRY_CAST(substring($x, 2) AS {_sql(type)})", type, x=value), source=value.source)


def _sql(type: str) -> str:
    return sql_type_of(type).replace("char", "varchar") if type == "Character" else sql_type_of(type)


def is_instance(work: Work, value: Term, type: str) -> Term:
    """The job's state does not tell Float from Double, Character from String, or one whole number from another."""
    letters = {"F": "'F', 'D'", "C": "'C', 'S'"}.get(LETTERS[type], f"'{LETTERS[type]}'")
    return work.sql(f"(left($x, 1) IN ({letters})) IS TRUE", "boolean", x=cast(work, value, "Object"))


def _from_object(work: Work, value: Term, type: str) -> Term:
    value = work.hold(value)
    result = work.hold(_unpacked(work, value, type))
    cause = f"ClassCastException: {value.source or 'the value'} is no {type}"
    work.fail("$x IS NOT NULL AND ($y IS NULL OR NOT $ok)", cause, x=value, y=result, ok=is_instance(work, value, type))
    return result


def printed(work: Work, value: Term) -> Term:
    """What its toString gives; null for null."""
    type = value.primitive
    if type in ("String", "char", "null", *_TEXT_HOLDERS):
        return replace(value, type="String", sql="varchar")
    if type in ("boolean", *_WHOLE_BITS):
        if value.constant is not None:
            return constant(str(value.constant).lower())
        result = work.sql("CAST($x AS varchar)", "String", x=value)
    elif type in ("float", "double"):
        result = work.sql(f"java_{type}_text($x)", "String", x=work.hold(value))
    elif type == "BigDecimal":
        result = decimals.printed(work, value)
    elif type == "Date":
        result = work.python("date_format", "String", DATE_TEXT, cast(work, value, "Date"), "", work.zone)
    elif type == "Exception":
        result = work.sql("'java.lang.' || $x", "String", x=value)
    elif type == "Object":
        result = _printed_object(work, work.hold(value))
    else:
        raise DefinitionError(f"a {value.type} cannot be used as text")
    return replace(result, nullable=value.nullable)


def _printed_object(work: Work, value: Term) -> Term:
    types = ("Double", "Float", "BigDecimal", "Date")
    texts = {type: printed(work, _only(work, value, type)) for type in types}
    cases = " ".join(f"WHEN '{LETTERS[type]}' THEN ${type}" for type in types)
    return work.sql(f"CASE left($x, 1) {cases} ELSE substring($x, 2) END", "String", x=value, **texts)


def _only(work: Work, value: Term, type: str) -> Term:
    return _unpacked(work, work.sql(f"CASE WHEN left($x, 1) = '{LETTERS[type]}' THEN $x END", "Object", x=value), type)


def text_of(work: Work, value: Term) -> Term:
    """What String.valueOf gives."""
    if value.type == "null":
        return constant("null")
    text = printed(work, value)
    if not text.nullable or value.tree in work.present:
        return replace(text, nullable=False)
    return work.sql("coalesce($x, 'null')", "String!", x=text)


def joined(work: Work, values: Sequence[Term]) -> Term:
    texts = [text_of(work, value) for value in values]
    if all(text.constant is not None for text in texts):
        return constant("".join(text.constant for text in texts))
    parts = [text.tree for text in texts if text.constant != ""]
    flat = [one for part in parts for one in (part.expressions if trees.called(part) == "concat" else [part])]
    return term(trees.call("concat", *flat) if len(flat) > 1 else flat[0], "String", nullable=False)


def common_type(first: Term, second: Term) -> str:
    """The type of `c ? first : second`."""
    if first.type == second.type:
        return first.type
    for one, other in ((first, second), (second, first)):
        if one.type == "null":
            return BOXES.get(other.type, other.type)
        if one.primitive == other.type or (one.primitive, other.primitive) == ("short", "byte"):
            return one.primitive
        limits = {"byte": (-128, 127), "short": (-32768, 32767), "char": (0, 65535)}.get(one.primitive)
        if limits and other.type == "int" and other.constant is not None and limits[0] <= other.constant <= limits[1]:
            return one.primitive
    return promoted(first, second) if first.is_number and second.is_number else "Object"


def either(work: Work, condition: Term, first: Term, second: Term) -> Term:
    """One of two values of the same type."""
    if first.is_helper or second.is_helper:
        if first.constant != second.constant:
            raise DefinitionError(
                f"a {first.type} cannot depend on a condition", hint="Choose between results instead."
            )
        return first
    if first.type == "BigDecimal":
        return decimals.either(work, condition, first, second)
    if first.sql != second.sql and first.type == "Date":
        first, second = cast(work, first, "Date"), cast(work, second, "Date")
    result = work.sql("CASE WHEN $c THEN $a ELSE $b END", first.type, c=condition, a=first, b=second)
    return replace(result, sql=first.sql, nullable=first.nullable or second.nullable, zoned=first.zoned or second.zoned)
