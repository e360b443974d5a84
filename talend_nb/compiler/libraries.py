"""Tells of the extras that a job needs and that are not installed."""

from talend_nb.components.base import Notice
from talend_nb.runtime.control.libraries import missing_libraries
from talend_nb.runtime.engine.plan import Plan


def library_notices(plan: Plan) -> list[Notice]:
    return [Notice(error.node or plan.name, f"{error.message}. {error.hint}") for error in missing_libraries(plan)]
