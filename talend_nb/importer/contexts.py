"""Context variables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from talend_nb.importer.studio.columns import TYPES
from talend_nb.importer.studio.draft import identifier
from talend_nb.importer.studio.items import Contexts, TalendVariable
from talend_nb.importer.studio.java import PathMap, literal_text, quoted
from talend_nb.importer.studio.secrets import from_environment, holds_secret, is_secret
from talend_nb.language.model.job import Context
from talend_nb.language.model.values import Code, Field, Value
from talend_nb.language.printer import print_value
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT

_TYPES = {**TYPES, **dict.fromkeys(("File", "Directory", "List Of Value", "Resource", "Object"), "varchar")}
_NUMBER = {
    **dict.fromkeys(("int", "bigint", "smallint", "tinyint"), r"-?[0-9]{1,18}"),
    **dict.fromkeys(("float", "double", "bigdecimal"), r"-?[0-9]{1,30}(\.[0-9]{1,30})?"),
}
_MOMENT = "yyyy-MM-dd HH:mm:ss"


@dataclass(frozen=True)
class ContextVariable:
    """A variable, with its text in each context. None is null, and a password has no text at all."""

    field: Field
    texts: Mapping[str, str | None]
    group: str = ""
    required: bool = False
    """Whether it only looks like a secret. It may be no password, and then empty text would go unnoticed."""

    def line(self, context: str, declares: bool) -> Field:
        value = self._value(self.texts.get(context))
        plain = self.field.type == "varchar" and isinstance(value, str)
        field = self.field if declares and not plain else Field(self.field.name)
        if value is None:
            return field if field.type else replace(field, value=Code("null"))
        bare = self.field.type in (*_NUMBER, "boolean") and isinstance(value, str)
        return replace(field, value=Code(str(value) if bare else print_value(value)))

    def _value(self, text: str | None) -> Value:
        if self.field.type == "password":
            return from_environment(self.field.name, required=self.required)
        return Code(quoted(text)) if text and (not text.isprintable() or "${" in text) else text


def password(name: str) -> ContextVariable:
    """A variable for one that was written out."""
    return ContextVariable(Field(name, "password"), {}, required=True)


def settings_of(contexts: Contexts, paths: PathMap) -> dict[str, ContextVariable]:
    found: dict[str, dict[str, TalendVariable]] = {}
    for context, variables in contexts.items():
        for variable in variables:
            found.setdefault(variable.name, {})[identifier(context)] = variable
    return {name: _setting(variables, paths) for name, variables in found.items() if name}


def _setting(variables: Mapping[str, TalendVariable], paths: PathMap) -> ContextVariable:
    first = next(iter(variables.values()))
    type, values = _TYPES.get(first.type, "varchar"), [one.value for one in variables.values()]
    hidden = (is_secret(first.name) and any(value.strip('"') for value in values)) or any(map(holds_secret, values))
    if first.type == "Password" or (type == "varchar" and hidden):
        return ContextVariable(
            Field(first.name, "password"), dict.fromkeys(variables), first.group, first.type != "Password"
        )
    pattern = (
        next((v.strip('"').partition(";")[0] for v in values if ";" in v), _MOMENT) if type == "timestamp" else None
    )
    texts = {context: _text(one.value, type, paths) for context, one in variables.items()}
    return ContextVariable(Field(first.name, type, None if pattern == _MOMENT else pattern), texts, first.group)


def _text(value: str, type: str, paths: PathMap) -> str | None:
    """Studio saves values both bare and in quotes. One that does not fit its type is null, as it is in Talend."""
    text = value
    if len(value) > 1 and value[0] == value[-1] == '"':
        text = unquoted if (unquoted := literal_text(value)) is not None else value[1:-1]
    if type == "varchar":
        return None if value == "null" else paths.text(text)
    text = text.strip()
    if type == "boolean":
        return str(text.lower() in ("true", "1")).lower() if text not in ("", "null") else None
    if type == "timestamp" and text.isdecimal() and len(text) < 14:
        return datetime.fromtimestamp(int(text) / 1000).isoformat(" ")
    if type in _NUMBER:
        return text if re.fullmatch(_NUMBER[type], text) else None
    return None if text == "null" else text.rpartition(";")[2].strip("'") or None


def statements_of(settings: Iterable[ContextVariable], contexts: Iterable[str], default: str) -> list[Context]:
    """The unnamed context declares all. Each other says only where it differs."""
    settings, names = list(settings), list(dict.fromkeys(map(identifier, contexts)))
    base = (
        DEFAULT_CONTEXT
        if DEFAULT_CONTEXT in names
        else identifier(default)
        if identifier(default) in names
        else names[0]
        if names
        else ""
    )
    found = [Context(None, tuple(one.line(base, declares=True) for one in settings))] if settings else []
    for name in (name for name in names if name != DEFAULT_CONTEXT):
        lines = (one.line(name, declares=False) for one in settings if one.texts.get(name) != one.texts.get(base))
        found.append(Context(name, tuple(lines)))
    return found
