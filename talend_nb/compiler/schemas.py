"""Named schemas: those that build on others, and the reading options that they carry."""

from __future__ import annotations

from dataclasses import replace

from talend_nb.components import registry
from talend_nb.components.inputs import InputComponent
from talend_nb.components.options import options_of
from talend_nb.errors import Collector, DefinitionError, Unusable, suggest
from talend_nb.expressions.scope import find_name
from talend_nb.language.model.job import JobModel, Schema
from talend_nb.language.model.values import Field, Name, Option

_OWN = ("extends", "only", "exclude")
_DEEPEST = 50


class Schemas:
    """Each schema with all its fields and reading options, or None if it has errors."""

    def __init__(self, model: JobModel, problems: Collector):
        self.by_name: dict[str, Schema | None] = {}
        self._declared: dict[str, Schema] = {}
        self._problems = problems
        for schema in model.all(Schema):
            if self._declared.setdefault(schema.name, schema) is not schema:
                problems.errors.append(DefinitionError(f'there are two schemas "{schema.name}"', schema.header_span))
        for name in self._declared:
            self._get(name, ())

    def reading_options(self, name: object, component: type) -> tuple[Option, ...]:
        """Those of the schema's options that the component has, if it reads data."""
        schema = self.by_name.get(name.text if isinstance(name, Name) else str(name))
        if not schema or not issubclass(component, InputComponent):
            return ()
        return tuple(option for option in schema.options if option.name in options_of(component))

    def _get(self, name: str, users: tuple[str, ...]) -> Schema | None:
        if name not in self.by_name:
            whole = None
            with self._problems.attempt():
                whole = self._whole(self._declared[name], (*users, name))
            self.by_name[name] = whole
        return self.by_name[name]

    def _whole(self, schema: Schema, chain: tuple[str, ...]) -> Schema:
        own = {option.name: option for option in schema.options if option.name in _OWN}
        options = tuple(_known(option) for option in schema.options if option.name not in _OWN)
        fields = schema.fields
        if "extends" in own:
            base = self._base(own["extends"], chain)
            inherited = _named(own["only"], base) if "only" in own else list(base.fields)
            dropped = _named(own["exclude"], base) if "exclude" in own else []
            changed = {field.name.casefold(): field for field in fields}
            kept = [changed.get(field.name.casefold(), field) for field in inherited if field not in dropped]
            fields = (*kept, *(field for field in fields if not any(field is other for other in kept)))
            options = (*base.options, *options)
        elif own:
            raise DefinitionError(f"{min(own)} needs extends=", own[min(own)].span)
        if not fields:
            raise DefinitionError(f"the schema {schema.name} has no columns", schema.header_span)
        return replace(schema, fields=fields, options=options)

    def _base(self, option: Option, chain: tuple[str, ...]) -> Schema:
        name = _texts(option)[0] if _texts(option) else ""
        if name not in self._declared:
            hint = suggest(name, self._declared, "schemas")
            raise DefinitionError(f'there is no schema "{name}"', option.value_span, hint)
        if name in chain or len(chain) > _DEEPEST:
            how = "in a circle" if name in chain else f"more than {_DEEPEST} deep, which is the limit"
            raise DefinitionError(f"schemas extend each other {how}", option.value_span)
        if (base := self._get(name, chain)) is None:
            raise Unusable(name)
        return base


def _texts(option: Option) -> list[str]:
    values = option.value if isinstance(option.value, tuple) else (option.value,)
    return [value.text if isinstance(value, Name) else str(value) for value in values]


def _named(option: Option, base: Schema) -> list[Field]:
    fields = {field.name: field for field in base.fields}
    for name in _texts(option):
        if not find_name(name, fields):
            hint = suggest(name, fields, "columns")
            raise DefinitionError(f'{base.name} has no column "{name}"', option.value_span, hint)
    return [fields[str(find_name(name, fields))] for name in _texts(option)]


def _known(option: Option) -> Option:
    readers = [component for component in registry.all_components().values() if issubclass(component, InputComponent)]
    known = {name for reader in readers for name in options_of(reader)} - {"schema", "label", "expressions", "enabled"}
    if option.name not in known:
        hint = suggest(option.name, [*_OWN, *sorted(known)], "options")
        raise DefinitionError(f'a schema has no option "{option.name}"', option.span, hint)
    return option
