"""Where a database is, and what to ask it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from talend_nb.errors import JobError
from talend_nb.runtime.system.extras import Libraries


@dataclass(frozen=True)
class Connection:
    """Two that differ only in name share one link to the database."""

    name: str = field(compare=False)
    kind: str
    path: str | None = None
    url: str | None = None
    host: str | None = None
    port: int | None = None
    database: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    timeout: int = 30
    link: str | None = None

    def libraries(self) -> Libraries:
        driver = {"mysql": "pymysql", "postgres": "psycopg", "sqlalchemy": "sqlalchemy"}.get(self.kind)
        return ((driver, self.kind),) if driver else ()


@dataclass(frozen=True)
class Bound:
    """A value that the driver is given apart from the SQL."""

    value: object


@dataclass(frozen=True)
class Pasted:
    """A value that stands where SQL takes no parameter, such as a table's name."""

    value: str

    def checked(self) -> str:
        if not re.fullmatch(r"[\w.]+", self.value):
            hint = "Write :context.x to give the query a value."
            raise JobError(f'"{self.value}" is not a name or a number, so it cannot become part of SQL', hint=hint)
        return self.value


Query = tuple[str | Bound | Pasted, ...]


def as_text(query: Query) -> str:
    """With `?` for each value that is bound."""
    return "".join(part if isinstance(part, str) else "?" if isinstance(part, Bound) else part.value for part in query)
