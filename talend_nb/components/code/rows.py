"""Java that runs for each row."""

from __future__ import annotations

from talend_nb.components.base import Site
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_declared
from talend_nb.expressions.java.expression import Expression
from talend_nb.expressions.java.names import PRINTED, TRUE
from talend_nb.expressions.java.program import INPUT, OUTPUT, STATE, WRITTEN, Program
from talend_nb.expressions.java.statements import CONTINUE, EXIT, Statements
from talend_nb.expressions.java.syntax import parse_expression, parse_statements
from talend_nb.expressions.java.terms import BOXES, Term, blank, java_type
from talend_nb.expressions.java.values import as_value
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import declared_column
from talend_nb.language.model.values import Code, Field
from talend_nb.planner.frame import Flow
from talend_nb.planner.rows import Rows
from talend_nb.runtime.steps.stateful import Effects, Write
from talend_nb.runtime.types.schema import Column


def each_row(site: Site, code: Code | None, schema: tuple[Column, ...] | None, propagate: bool) -> Flow:
    rows, scope = site.work()
    code = code or Code("", span=site.node.type_span)
    with placed(code):
        syntax = parse_statements(code)
        if site.wiring.memory.expected:
            rows.narrow()
        work = Work(scope.after(site.name))
        columns = schema or (site.input.columns if propagate else ())
        program = Program(work, site.declare_global, {column.name: column for column in columns})
        program.closed, program.propagates = schema is not None, propagate
        Statements(work, program, exits=[CONTINUE]).block(syntax.children)
        kept = None if program.values[EXIT].constant == 0 else trees.fill("$x = 0", x=program.values[EXIT].tree)
        work.scope = work.scope.but(when=kept)
        made = [_column(program, column, code, site) for column in (program.outputs or {}).values()]
        rows.stop_on_error()
        leave_effects(program, rows)
    return rows.flow(made, kept)


def _column(program: Program, column: Column, code: Code, site: Site) -> tuple[Column, Tree]:
    work, source = program.work, find_name(column.name, site.input.table) if program.propagates else None
    scope: Scope = work.scope.but(label=f"{site.name}.{column.name}")
    result = program.values.get(OUTPUT + column.name) or (program.values.get(INPUT + source) if source else None)
    given = next((one for one in site.input.columns if one.name == source), None)
    declared = program.closed or (given is not None and given.type == column.type)
    if result is None and source:
        value = site.input.table[source]
    elif result is None:
        type = java_type(column.type, column.nullable)
        value = Value(blank(type).tree, blank(type).sql if type in BOXES else "null")
    else:
        work.read = {}
        value = as_value(work, result, column.type if declared else None)
        work.report(code)
    nullable = column.nullable or (result is None and not source and value.type == "null")
    field = Field(column.name, column.type if declared else None, column.pattern, column.key, nullable, span=code.span)
    made, value = as_declared(value, field, scope)
    return made, value.tree


def field_with_effects(field: Field, site: Site, rows: Rows, scope: Scope) -> Value:
    """The value of a tMap variable whose expression also sets the context or a global."""
    assert field.value
    if rows.catches:
        message = "a tMap that catches errors cannot set the context or a global"
        raise DefinitionError(message, field.value.span, "Set it in a tJavaRow after the tMap.")
    rows.narrow()
    work = Work(scope)
    program = Program(work, site.declare_global)
    with placed(field.value):
        result = Expression(work, program).value(parse_expression(field.value))
        value = as_value(work, result, declared_column(field, scope.dialect).type if field.type else None)
        work.report(field.value)
        value = as_declared(value, field, scope)[1]
        rows.stop_on_error()
        leave_effects(program, rows)
    return value


def leave_effects(program: Program, rows: Rows) -> None:
    def column(value: Term, label: str) -> str:
        return rows.frame.name_of(value.tree, value.sql, label)

    state, memory = program.entries(STATE), rows.frame.wiring.memory
    writes = [
        Write(key, column(value, key), None if flag == TRUE else column(flag, f"{key} set?"))
        for key, value in state.items()
        for flag in [program.values[WRITTEN + key]]
    ]
    printed = {
        channel: rows.frame.name_of(trees.only_when(rows.condition, text.tree), "varchar", f"{rows.node} {channel}")
        for channel, text in program.entries(PRINTED).items()
    }
    memory.write(rows, {key: rows.bind(value.tree, value.sql, key) for key, value in state.items()})
    if writes or printed:
        memory.remember(rows, Effects(tuple(writes), printed))
