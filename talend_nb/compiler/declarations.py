"""What a job declares apart from its components: contexts, schemas and settings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from talend_nb.compiler.connections import declare_connections
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.passwords import passwords_among
from talend_nb.compiler.routines import declare_routines
from talend_nb.compiler.zones import require_zone
from talend_nb.components.columns import schema_columns
from talend_nb.components.options import configure, dynamic, option
from talend_nb.errors import Collector, DefinitionError, Document, suggest
from talend_nb.expressions.compile import compile_formula
from talend_nb.expressions.scope import Inline, Scope, find_name
from talend_nb.expressions.types import declared_column
from talend_nb.language.lines import literal
from talend_nb.language.model.job import ConnectionDeclaration, Context, JobSettings, Routine, Schema
from talend_nb.language.model.values import NOWHERE, Code, Field, Name, Value
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT, Variable
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling, spell
from talend_nb.runtime.values.convert import from_text, misfit


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    """The options of `job(...)`."""

    context: str = option("The context to use when none is asked for", DEFAULT_CONTEXT, fixed=True)
    expressions: Literal["sql", "java"] = option("The language of expressions: DuckDB's SQL, or Talend's Java", "sql")
    on_failure: Literal["stop", "continue"] = option(
        "With continue, a failure ends only its own chain of triggers, and a handled one does not fail the job",
        "stop",
    )
    timezone: str | None = option(
        'The time zone of now(), casts, date parts and database sessions, such as "Europe/Berlin"; else the machine\'s',
        None,
        check=require_zone,
        fixed=True,
    )


class Declarations:
    def __init__(self, graph: Graph, problems: Collector):
        model = graph.model
        self._problems = problems
        self._variables: dict[str, Column] = {}
        self._values: dict[str, dict[str, str | None]] = {}
        state = {
            name: {
                key: Column(key, type) for key, type in {**vertex.component.keys, "ERROR_MESSAGE": "varchar"}.items()
            }
            for name, vertex in graph.vertices.items()
            if vertex.component
        }
        state["global"], state["context"] = {}, self._variables
        state["job"] = {name: Column(name) for name in ("name", "context", "run_id")}
        self.known = state
        self.routines: dict[str, list[Any]] = {}
        self.scope = Scope(Inline(), state, dialect=graph.dialect(), routines=self.routines)
        contexts = sorted(model.all(Context), key=lambda context: (context.name or DEFAULT_CONTEXT) != DEFAULT_CONTEXT)
        self.contexts = tuple(dict.fromkeys([DEFAULT_CONTEXT, *(c.name or DEFAULT_CONTEXT for c in contexts)]))
        self._read_contexts(contexts)
        if routines := model.all(Routine):
            declare_routines(routines, self.routines, self.scope, problems)
        problems.errors += graph.schema_problems.errors
        self.schemas = {
            name: self._columns(schema) if schema else None for name, schema in graph.schemas.by_name.items()
        }
        self.connections = declare_connections(graph, self.scope, problems)
        options = [one for vertex in graph.vertices.values() for one in vertex.options]
        options += [one for connection in model.all(ConnectionDeclaration) for one in connection.options]
        for name in passwords_among(self._variables, self._values, options):
            self._variables[name] = replace(self._variables[name], type="password")
        self.options = JobOptions()
        with problems.attempt():
            self.options = self._read_options(model.all(JobSettings))

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(Variable(column, self._values[name]) for name, column in self._variables.items())

    def _read_options(self, statements: list[JobSettings]) -> JobOptions:
        given = [one for statement in statements for one in statement.options]
        options = configure(JobOptions, "job", given, self.scope, NOWHERE)
        if options.context not in self.contexts:
            span = next(one.value_span for one in given if one.name == "context")
            hint = suggest(options.context, self.contexts, "contexts")
            raise DefinitionError(f'there is no context "{options.context}"', span, hint)
        return options

    def _columns(self, schema: Schema) -> tuple[Column, ...] | None:
        problems = Collector()
        columns = schema_columns(schema.fields, self.scope.dialect, problems)
        self._problems.errors += problems.errors
        return None if problems.errors else columns

    def _read_contexts(self, contexts: list[Context]) -> None:
        """The unnamed context declares the variables, if there is one, so that a slip in another is noticed."""
        closed = any((context.name or DEFAULT_CONTEXT) == DEFAULT_CONTEXT for context in contexts)
        fields = [(context.name or DEFAULT_CONTEXT, field) for context in contexts for field in context.variables]
        places: dict[tuple[str, str], Document] = {}
        for context, field in fields:
            with self._problems.attempt():
                name = find_name(field.name, self._variables)
                if name is None and closed and context != DEFAULT_CONTEXT and not field.type:
                    hint = (
                        f'{suggest(field.name, self._variables, "variables") or ""} Declare a new one under "context:".'
                    )
                    raise DefinitionError(f'there is no context variable "{field.name}"', field.name_span, hint.strip())
                if name is None:
                    name = field.name
                    self._variables[name], self._values[name] = Column(name), {}
                    self._variables[name] = self._declare(field, [f for _, f in fields if f.name == name])
                if places.get((context, name)) is field.span.document:  # a job may override what it uses
                    raise DefinitionError(f"{name} is set twice", field.name_span)
                places[context, name] = field.span.document
                if field.type and declared_column(field, self.scope.dialect).type != self._variables[name].type:
                    raise DefinitionError(
                        f"{name} is already declared as {self._variables[name].type}", field.type_span
                    )
                self._values[name][context] = self._text(field.value, self._variables[name]) if field.value else None

    def _declare(self, field: Field, everywhere: list[Field]) -> Column:
        """A variable with no stated type takes the one that holds its values in all contexts."""
        if typed := next((one for one in everywhere if one.type), None):
            return declared_column(typed, self.scope.dialect)
        values = [value for one in everywhere if one.value and (value := literal(one.value)) is not None]
        if values and isinstance(values[0], Code):
            return declared_column(field, self.scope.dialect, compile_formula(values[0], self.scope)[1])
        return declared_column(
            field, self.scope.dialect, _type_of_all([value for value in values if not isinstance(value, Code)])
        )

    def _text(self, code: Code, column: Column) -> str | None:
        value = literal(code)
        if isinstance(value, Code):
            return compile_formula(value, self.scope)[0]
        if isinstance(value, str) and HOLE.search(value) and column.type != "password":
            return dynamic(value, code.span, self.scope)
        if isinstance(value, tuple):
            raise DefinitionError("a context variable holds one value", code.span, "Put the list in quotes as text.")
        text = None if value is None else value.text if isinstance(value, Name) else spell(value)
        if text is not None and from_text(arrays.texts([text]), column, Spelling()).bad is not None:
            raise DefinitionError(f"{column.name} {misfit(text, column)}", code.span)
        return text


def _type_of_all(values: list[Value]) -> str:
    if values and all(isinstance(value, bool) for value in values):
        return "boolean"
    numbers = [Decimal(value) for value in values if isinstance(value, int | Decimal) and not isinstance(value, bool)]
    if not values or len(numbers) < len(values):
        return "varchar"
    scale, largest = max(-int(number.as_tuple().exponent) for number in numbers), max(map(abs, numbers))
    if not scale and largest < 2**63:
        return "int" if largest < 2**31 else "bigint"
    return f"decimal({18 if largest < Decimal(10) ** (15 - scale) else 38},{scale})"
