"""DuckDB's SQL in sqlglot, without the rewriting that sqlglot does to carry other dialects to DuckDB."""

from __future__ import annotations

from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.generator import Generator as PlainGenerator
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokens import TokenType

_SPECIAL_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")


class Verbatim(DuckDB):
    """Leaves every call as it was written. sqlglot would otherwise swap functions for others that it deems equal."""

    def to_json_path(self, path: exp.Expr | None) -> exp.Expr | None:
        return path

    class Parser(DuckDBParser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar = {
            **{name: DuckDBParser.FUNCTION_PARSERS[name] for name in _SPECIAL_SYNTAX},
            "OVERLAY": lambda self: self._parse_overlay_call(),
        }

        def _parse_overlay_call(self) -> exp.Expr:
            arguments = [self._parse_disjunction()]
            for keyword in ("PLACING", "FROM", "FOR"):
                if self._match_text_seq(keyword) or self._match(TokenType.COMMA):
                    arguments.append(self._parse_disjunction())
            return exp.Anonymous(this="overlay", expressions=arguments)

        def _parse_window(self, this: exp.Expr | None, alias: bool = False) -> exp.Expr | None:
            """In `lag(a + abs(b) IGNORE NULLS)`, the last words belong to lag."""
            words = [token.text.upper() for token in self._tokens[self._index : self._index + 3]]
            return this if words[1:2] == ["NULLS"] and words[2:] != ["OVER"] else super()._parse_window(this, alias)

        def _parse_in(self, this: exp.Expr | None, alias: bool = False) -> exp.In:
            """`x IN [1, NULL]` looks into a list, which is false where `x IN (1, NULL)` is null."""
            if self._match(TokenType.L_BRACKET, advance=False):
                return exp.In(this=this, field=self._parse_column())
            return super()._parse_in(this, alias)

    class Generator(DuckDBGenerator):
        MULTI_ARG_DISTINCT = True

        def extract_sql(self, expression: exp.Extract) -> str:
            return PlainGenerator.extract_sql(self, expression)

        def ignorenulls_sql(self, expression: exp.IgnoreNulls) -> str:
            return f"{self.sql(expression, 'this')} IGNORE NULLS"

        def respectnulls_sql(self, expression: exp.RespectNulls) -> str:
            return f"{self.sql(expression, 'this')} RESPECT NULLS"


DIALECT = Verbatim()
