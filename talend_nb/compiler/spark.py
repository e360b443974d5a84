"""Which subjobs go to Spark, and which components and options they may have. All else is refused."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from talend_nb.compiler.graph import Vertex
from talend_nb.components.base import Notice, Surroundings
from talend_nb.errors import DefinitionError, JobError, Span
from talend_nb.language.model.values import Option, Section
from talend_nb.planner.wiring import Wiring
from talend_nb.runtime.engine.plan import Sink, Source, Subjob
from talend_nb.runtime.spark.storage import require_reachable
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.spark.expressions.translate import HINT
from talend_nb.spark.planner.wiring import SparkWiring

_EVERY = ("label", "expressions", "enabled")
_FILE = "path schema on_error max_rejects filename limit on_missing columns"
_TEXT = f"{_FILE} decimal_separator thousands_separator dates spelling trim trim_columns nulls encoding"
_READ = (
    f"{_TEXT} separator header footer skip quote escape bad_quotes ragged empty_text encoding_errors line_end "
    "blank_rows"
)
_WRITE = (
    "path separator header encoding encoding_errors append check_append quoting quote escape line_end null "
    "decimal_separator thousands_separator floats scales on_exists on_empty"
)
OPTIONS = {
    "tFileInputDelimited": _READ,
    "tHDFSInput": f"connection {_READ}",
    "tFileInputParquet": _FILE,
    "tFileInputJSON": f"{_TEXT} loop root markup",
    "tFixedFlowInput": "repeat schema separator",
    "tFileOutputDelimited": _WRITE,
    "tHDFSOutput": f"connection {_WRITE}",
    "tFileOutputParquet": "path compression",
    "tFileOutputJSON": "path lines root floats encoding append",
    "tLogRow": "mode separator header decimal_separator thousands_separator floats scales",
    "tMap": "join match nulls_match keep_unmatched catch",
    "tFilterRow": "",
    "tFilterColumns": "columns exclude",
    "tAggregateRow": "exact",
    "tSortRow": "",
    "tUniqRow": "",
    "tUnite": "columns on_missing",
    "tJoin": "match join take nulls_match",
    "tIntervalMatch": "column low high match join take include_low include_high",
    "tConvertType": "on_error schema",
    "tSchemaComplianceCheck": "on_error schema",
    "tNormalize": "column separator regex trim drop_empty drop_trailing",
    "tDenormalize": "column separator distinct null",
    "tReplicate": "",
    "tSampleRow": "rows",
    "tJavaRow": "schema propagate",
    "tFlowMeter": "reference thresholds",
}
"""The components that Spark runs, each with the options that it and its sections may have."""

OF_THE_RUN = (
    "tLogCatcher", "tStatCatcher", "tAssertCatcher", "tFlowMeterCatcher", "tIterateToFlow", "tContextDump",
    "tFileProperties",
)  # fmt: skip
"""Sources of rows about the run itself, which only the driver has."""
STEERING = ("tContextLoad", "tFlowToIterate", "tSetGlobalVar")
"""Components that make state of rows, which only the driver has."""


def for_spark(
    subjob: Subjob, group: Sequence[Vertex], wiring: Wiring, job: Surroundings
) -> tuple[Subjob, list[JobError]]:
    """The subjob with its steps for Spark, unless it stays on the driver; and what Spark cannot do of it."""
    assert isinstance(wiring, SparkWiring)
    kinds = {v.node.name: v.component.talend_name for v in group if v.component and not v.joblet}
    sources = [step for step in subjob.steps if isinstance(step, Source) and not step.needs()]
    if all(kinds.get(source.node) in OF_THE_RUN for source in sources):
        return subjob, []
    steering = next((node for node, kind in kinds.items() if kind in STEERING), None)
    if steering and not any(isinstance(step, Sink) and step.stores() for step in subjob.steps):
        job.notices.append(Notice(steering, "its rows steer the job, so its subjob runs on the driver"))
        return subjob, []
    errors = [error for vertex in group if vertex.node.name in kinds for error in _refused(vertex)]
    if errors:
        return subjob, errors
    return replace(subjob, spark=wiring.steps(subjob)), wiring.refusals


def _refused(vertex: Vertex) -> Iterator[JobError]:
    node, component = vertex.node, vertex.component
    assert component

    def refusal(message: str, span: Span, hint: str | None = HINT) -> JobError:
        return DefinitionError(message, span, hint, node.name)

    if not component.listed:  # the ends of a joblet
        return
    if component.talend_name not in OPTIONS:
        yield refusal(f"Spark cannot run {node.type}", node.type_span)
        return
    known = (*_EVERY, *OPTIONS[component.talend_name].split())
    sections = (entry for entry in vertex.entries if isinstance(entry, Section))
    given: list[Option] = [*vertex.options, *(option for section in sections for option in section.options)]
    for option in given:
        if option.name not in known:
            yield refusal(f"Spark cannot run {node.type} with {option.name}=", option.span)
        elif option.name == "path" and isinstance(option.value, str):
            try:
                on_hdfs = "hdfs://" * bool(vertex.option("connection") and not is_remote(option.value))
                require_reachable(on_hdfs + option.value, vertex.option("append") is True)
            except JobError as error:
                yield refusal(error.message, option.value_span, error.hint)
