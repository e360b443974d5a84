"""MySQL and MariaDB."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.databases import mysql_rows
from talend_nb.runtime.databases.base import Batches, Database, Refused, Table, decimal_or_text, holds_bytes, select
from talend_nb.runtime.databases.connection import Bound, Pasted, Query, as_text
from talend_nb.runtime.databases.limits import Slot, computed
from talend_nb.runtime.databases.mysql_zone import enter_zone
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.system import temporary
from talend_nb.runtime.system.extras import library
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column

_BY_CODE = {
    1: "smallint", 2: "int", 3: "int", 4: "double", 5: "double", 7: "timestamp", 8: "bigint", 9: "int", 10: "date",
    11: "time", 12: "timestamp", 13: "int", 16: "blob",
}  # fmt: skip
_UNSIGNED, _BINARY, _DECIMAL, _VARCHAR, _TIMESTAMP = 32, 63, 246, 253, 7
_NO_LOCAL_FILES = (1148, 3948, 4166)


class MySQL(Database):
    """It commits whenever a table is made, so a second connection does that, and this class undoes it."""

    types = {
        "varchar": "LONGTEXT", "float": "DOUBLE", "double": "DOUBLE", "blob": "LONGBLOB", "time": "TIME(6)",
        "timestamp": "DATETIME(6)", **{n: n.upper() for n in ("smallint", "int", "bigint", "boolean", "date")},
    }  # fmt: skip
    usual_schema, users_tables = "DATABASE()", "table_schema = DATABASE()"
    drop_stage = "DROP TEMPORARY TABLE IF EXISTS tjob_stage"

    def open(self) -> None:
        self._driver = pymysql = library("pymysql", "mysql")
        self.errors, self.row_errors = (pymysql.Error,), (pymysql.DataError, pymysql.IntegrityError)
        self._on_commit: list[str] = []
        self._on_rollback: list[str] = []
        self._bulk = True
        self.raw = self._connect()
        self._offset = enter_zone(self.raw.query, self.errors)

    def _connect(self) -> Any:
        pymysql, to = self._driver, self.connection
        raw = pymysql.connect(
            host=to.host,
            port=to.port or 3306,
            database=to.database,
            user=to.user,
            password=(to.password or "").encode(),
            connect_timeout=to.timeout or None,
            charset="utf8mb4",
            autocommit=True,
            local_infile=not self.read_only,
            conv=pymysql.converters.encoders,
            client_flag=pymysql.constants.CLIENT.FOUND_ROWS,
        )
        raw._local_infile = False  # the server may ask for a file only while we are loading one
        small, raw._rfile = raw._rfile, raw._sock.makefile("rb", mysql_rows.BUFFER)
        small.close()
        strict = "sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
        raw.query(f"SET {strict}, lock_wait_timeout = {max(1, int(to.timeout))}")
        raw.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED" + ", READ ONLY" * self.read_only)
        return raw

    def _aside(self, statements: Sequence[str]) -> None:
        if statements:
            with closing(self._connect()) as other:
                for statement in statements:
                    other.query(statement)

    def interrupt(self) -> None:
        self._aside([f"KILL QUERY {self.raw.thread_id()}"])

    def check(self) -> None:
        self.execute("DO 1")  # it defers no constraint, but the connection may be lost

    def commit(self) -> None:
        super().commit()
        statements, self._on_commit, self._on_rollback = self._on_commit, [], []
        self._aside(statements)

    def rollback(self) -> None:
        super().rollback()
        statements, self._on_commit, self._on_rollback = self._on_rollback, [], []
        self._aside(statements)

    def close(self) -> None:
        if result := self.raw._result:  # or the driver would fetch all the rows that nobody wants
            result.unbuffered_active = False
        self.raw.close()
        self._aside(self._on_rollback)

    def explain(self, error: Exception) -> tuple[str | None, str]:
        code = getattr(error, "sqlstate", None) or ("23000" if isinstance(error, self._driver.IntegrityError) else None)
        return code, str(error.args[-1]) or "the connection is closed"

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def _fields(self, query: Query) -> Any:
        return self.cursor("SELECT * FROM (", *query, "\n) AS q LIMIT 0")._result.fields

    def describe(self, query: Query) -> tuple[Column, ...]:
        try:
            fields = self._fields(query)
        except self._driver.Error:  # not a query that can stand inside another, such as one with a name twice
            if not self.read_only and not str(query[0]).lstrip().upper().startswith(("SELECT", "WITH", "SHOW")):
                raise
            if re.search(r"(?i)\bINTO\s+(OUT|DUMP)FILE\b", as_text(query)):  # which a read-only session allows
                raise Refused("it writes a file") from None
            fields = self.cursor(*query)._result.fields
        return tuple(Column(field.name, _type(field)) for field in fields)

    def slots(self, table: Table) -> list[Slot]:
        fields = self._fields((f"SELECT * FROM {self.quoted(table)}",))
        moved = self._offset.written if self._offset else None
        return [replace(_slot(field), sent=moved if field.type_code == _TIMESTAMP else None) for field in fields]

    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        cursor = self.raw.cursor(self._driver.cursors.SSCursor)
        cursor.execute(*self.render(query))
        instants = [place for place, field in enumerate(cursor.description) if field[1] == _TIMESTAMP]
        for values in mysql_rows.batches(self.raw, sizes):
            texts = list(map(_decoded, values, columns))
            for place in instants:
                texts[place] = computed(self._offset.read, texts[place]) if self._offset else texts[place]
            yield pa.Table.from_arrays(texts, [str(n) for n in range(len(columns))])
        cursor.close()

    def call(self, routine: Table, arguments: Sequence[tuple[str, object]], function: bool) -> Sequence[Sequence[Any]]:
        if function:
            return super().call(routine, arguments, function)
        outs = {place: f"@tjob_{place}" for place, (mode, _) in enumerate(arguments) if mode != "in"}
        for place, variable in outs.items():
            self.execute(f"SET {variable} = ", Bound(arguments[place][1]))
        given = [outs.get(place) or Bound(value) for place, (_, value) in enumerate(arguments)]
        self.execute("CALL ", *self.invocation(routine, given))
        return self.cursor(f"SELECT {', '.join(outs.values())}").fetchall() if outs else [()]

    def execute(self, *query: str | Bound | Pasted) -> int:
        with closing(self.cursor(*query)) as cursor:  # a procedure's error may come after the rows that it selects
            return max(0, cursor.rowcount)

    def exists(self, table: Table) -> bool:
        try:
            self.execute(f"SELECT 1 FROM {self.quoted(table)} LIMIT 0")
        except self._driver.ProgrammingError:
            return False
        return True

    def type_of(self, column: Column) -> str:
        type = super().type_of(column)
        return "VARCHAR(255)" if column.key and type == "LONGTEXT" else type

    def definition(self, table: Table, columns: Sequence[Column]) -> str:
        """With the usual collation, the keys "e" and "É" would be one."""
        return super().definition(table, columns) + " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

    def create(self, table: Table, columns: Sequence[Column]) -> None:
        self._aside([self.definition(table, columns)])
        self._on_rollback.append(f"DROP TABLE IF EXISTS {self.quoted(table)}")

    def recreate(self, table: Table, columns: Sequence[Column], held: bool) -> Table:
        hint = 'Use table_action="clear".'
        if held:
            raise JobError(f"MySQL cannot drop {table} inside the transaction of a tDBConnection", hint=hint)
        users = "SELECT 1 FROM information_schema.referential_constraints WHERE referenced_table_name = "
        within = " AND unique_constraint_schema = COALESCE(", Bound(table.schema), ", DATABASE())"
        if self.execute(users, Bound(table.name), *within):
            raise JobError(f"{table} cannot be dropped, since a foreign key refers to it", hint=hint)
        mark = os.urandom(4).hex()
        draft, old = (replace(table, name=f"tjob_{end}_{mark}") for end in ("new", "old"))
        self.create(draft, columns)
        swap = f"RENAME TABLE {self.quoted(table)} TO {self.quoted(old)}, {self.quoted(draft)} TO {self.quoted(table)}"
        self._on_commit += [swap, f"DROP TABLE {self.quoted(old)}"]
        return draft

    def update_sql(self, target: str, changes: Mapping[str, str | Bound], match: str) -> Query:
        return f"UPDATE {target} AS t JOIN tjob_stage AS s ON {match} SET ", *self.assignments(changes, "t.")

    def delete_sql(self, target: str, match: str) -> str:
        return f"DELETE t FROM {target} AS t JOIN tjob_stage AS s ON {match}"

    def keyless_sql(self, action: str, into: str) -> str:
        return f"{'REPLACE' if action == 'replace' else 'INSERT IGNORE'} INTO {into}"

    def insert(self, target: str, rows: pa.Table) -> None:
        self.inserter(target, rows)()

    def inserter(self, target: str, rows: pa.Table) -> Callable[[], None]:
        lines = _lines(rows) if self._bulk and not any(map(pa.types.is_binary, rows.schema.types)) else None

        def send() -> None:
            if lines is not None:
                try:
                    return self._load(target, rows, lines)
                except self._driver.Error as error:
                    if error.args[0] not in _NO_LOCAL_FILES:
                        raise
                    self._bulk = False
            return self._insert_values(target, rows)

        return send

    def _insert_values(self, target: str, rows: pa.Table) -> None:
        values = select(rows, lambda name, type: name if pa.types.is_binary(type) else _text(name, type))
        into = self.render((f"INSERT INTO {target} ({self.listed(rows.column_names)})",))[0]
        try:
            self.raw.cursor().executemany(
                f"{into} VALUES ({', '.join(['%s'] * rows.num_columns)})",
                list(zip(*(column.to_pylist() for column in values.columns), strict=True)),
            )
        except self._driver.OperationalError as error:
            if error.args[0] in (1292, 1364, 1644, 3819, 4025):  # a bad date, no default, a trigger, a CHECK
                raise Refused(error.args[1]) from None
            raise

    def _load(self, target: str, rows: pa.Table, lines: pa.Buffer) -> None:
        """LOAD DATA only warns of a value that it has cut or zeroed, so any warning counts as a refusal."""
        with temporary.folder() as folder:
            with open(path := os.path.join(folder, "rows.csv"), "wb") as file:
                file.write(lines)
            layout = "CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' ENCLOSED BY '\"' ESCAPED BY ''"
            into = f" INTO TABLE {target} {layout} ({self.listed(rows.column_names)})"
            self.raw._local_infile = True
            try:
                cursor = self.cursor("LOAD DATA LOCAL INFILE ", Bound(path), into)
            finally:
                self.raw._local_infile = False
        if cursor.warning_count or cursor.rowcount != len(rows):
            _, code, text = next(iter(self.raw.show_warnings()), (None, 0, "the server left rows out"))
            raise Refused(text, "23000" if int(code) in (1062, 1263, 1452) else "22000")


def _lines(rows: pa.Table) -> pa.Buffer:
    def spelt(field: pa.Field) -> str:
        text = _text(sql.name(field.name), field.type)
        plain = any(test(field.type) for test in (pa.types.is_integer, pa.types.is_decimal, pa.types.is_date))
        return text if plain else f"""'"' || replace({text}, '"', '""') || '"'"""

    fields = ", ',', ".join(f"coalesce({spelt(field)}, 'NULL')" for field in rows.schema)
    lines = scratch().table(f"SELECT concat({fields}, chr(10)) FROM rows", {"rows": rows})
    return arrays.text_bytes(arrays.flat(lines.column(0)))


def _decoded(values: pa.Array, column: Column) -> pa.Array:
    try:
        return values if column.type == "blob" else values.cast(pa.string())
    except pa.ArrowInvalid:
        raise holds_bytes(column) from None


def _slot(field: Any) -> Slot:
    code, type = field.type_code, _type(field)
    if code == _DECIMAL and field.length > 38 + bool(field.scale) + (not field.flags & _UNSIGNED):
        type = "varchar"
    column = Column(field.name, "float" if code == 4 else type)
    if code in (4, 5, 7, 11, 12, _DECIMAL):
        return Slot(column, field.scale if field.scale < 31 or code == _DECIMAL else None)
    return Slot(column, length=field.length // 4 if code == _VARCHAR and type == "varchar" else None)


def _text(name: str, type: pa.DataType) -> str:
    return f"{name}::int::varchar" if pa.types.is_boolean(type) else f"{name}::varchar"


def _type(field: Any) -> str:
    unsigned = bool(field.flags & _UNSIGNED)
    if field.type_code == _DECIMAL:
        return decimal_or_text(min(38, field.length - bool(field.scale) - (not unsigned)), field.scale)
    if field.type_code in (3, 8) and unsigned:
        return "bigint" if field.type_code == 3 else "ubigint"
    return _BY_CODE.get(field.type_code, "blob" if field.charsetnr == _BINARY and field.type_code > 248 else "varchar")
