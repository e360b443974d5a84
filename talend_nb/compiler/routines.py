"""Checks the job's own routines, and makes them known to its expressions."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlglot import exp

from talend_nb.components.columns import schema_columns
from talend_nb.components.options import configure, option
from talend_nb.errors import Collector, DefinitionError
from talend_nb.expressions.nested import Nested
from talend_nb.expressions.scope import Scope, Value
from talend_nb.expressions.types import declared_column
from talend_nb.language.model.job import Routine

_SOUND: deque[tuple[Any, ...]] = deque(maxlen=32)
"""Sets of routines that have no mistakes and read nothing of a job. Many jobs share one, and it is slow to check."""


@dataclass(frozen=True, kw_only=True)
class RoutineOptions:
    language: Literal["sql", "java", "python"] | None = option("The language of its body; else its file's", None)


def declare_routines(
    routines: Sequence[Routine], known: dict[str, list[Any]], scope: Scope, problems: Collector
) -> None:
    from talend_nb.expressions.routines import UserRoutine

    for routine in routines:
        with problems.attempt():
            language = configure(RoutineOptions, "routine", routine.options, scope, routine.header_span).language
            parameters = schema_columns(routine.parameters, scope.dialect, problems)
            result = replace(
                routine.result, name=routine.name, type=declared_column(routine.result, scope.dialect).type
            )
            overloads = known.setdefault(routine.name, [])
            if any([one.type for one in other.parameters] == [one.type for one in parameters] for other in overloads):
                raise DefinitionError(f"there are two routines {routine.name}", routine.header_span)
            language = language or ("java" if _is_in_java(routine) else "sql")
            overloads.append(UserRoutine(routine.name, parameters, result, language, routine.body, routine.help))
    _check_bodies(known, scope, problems)


def _check_bodies(known: dict[str, list[Any]], scope: Scope, problems: Collector) -> None:
    """Each is compiled once here, so that a mistake in it shows even if nothing calls it."""
    from talend_nb.expressions.java.names import PrintingNames
    from talend_nb.expressions.java.work import Work
    from talend_nb.expressions.routines import call

    every = tuple(one for overloads in known.values() for one in overloads)
    if every in _SOUND:
        return
    for overloads in known.values():
        for place, one in enumerate(overloads):
            before = len(problems.errors)
            with problems.attempt():
                work = Work(replace(scope, binder=Nested()))
                call(work, one, [Value(exp.Null(), "null")] * len(one.parameters), PrintingNames(work))
            overloads[place] = replace(one, broken=len(problems.errors) > before)
    owners = {owner for one in every for owner in re.findall(r"(\w+)\s*\.", one.body.text)}
    broken = any(one.broken for overloads in known.values() for one in overloads)
    if not broken and not owners & {"globalMap", *scope.state} and all(one.language == "java" for one in every):
        _SOUND.append(every)


def _is_in_java(routine: Routine) -> bool:
    """A routine from another file keeps that file's dialect, whatever job uses it."""
    return bool(re.search(r"""(?mi)^job\s*\([^)]*\bexpressions\s*=\s*["']?java""", routine.span.document.text))
