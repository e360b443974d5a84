"""What a task needs to run our own readers, writers and SQL on an executor, as they would run on the driver."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from talend_nb import __version__
from talend_nb.errors import DataError, JobError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.duck.cursors import job_zone
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Plan, Step, Subjob, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.types.zones import in_zone


@dataclass(frozen=True)
class TaskConfig:
    """What the driver tells its tasks."""

    environment: Environment
    zone: str
    version: str

    @classmethod
    def of(cls, session: Session) -> TaskConfig:
        settings, given = replace(session.settings, threads=1, log_level="off"), session.environment
        return cls(Environment(workdir=given.workdir, settings=settings, logins=given.logins), job_zone(), __version__)

    @contextmanager
    def applied(self) -> Iterator[None]:
        if self.version != __version__:
            raise JobError(f"an executor has talend_nb {__version__}, and the driver has {self.version}")
        with in_zone(self.zone):
            yield

    @contextmanager
    def pass_(self, *steps: Step, watchers: Mapping[str, Writer] | None = None) -> Iterator[Pass]:
        """A pass of just these steps, ready to run."""
        with self.applied(), closing(Session(Plan("task", ()), self.environment)) as session:
            yield Pass(session, Subjob(steps[0].node, steps), watchers)


def arrow_schema(columns: str) -> pa.Schema:
    """Of columns that are declared as Spark declares them."""
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.types import StructType

    return to_arrow_schema(StructType.fromDDL(columns), timezone=job_zone())


def for_spark(values: pa.Array | pa.ChunkedArray, type: pa.DataType) -> pa.Array | pa.ChunkedArray:
    try:
        return values.cast(type)
    except pa.ArrowInvalid as error:
        if "timestamp[ns" not in str(error):
            raise
        raise DataError("a time has nanoseconds, and Spark keeps only microseconds") from None
