"""Whole queries that users write. They stay as written, except that the job's values are bound into them."""

import re
import textwrap
from collections.abc import Collection

from talend_nb.errors import Collector
from talend_nb.expressions import trees
from talend_nb.expressions.scope import Scope, find_name, require_no_secret
from talend_nb.expressions.sql import CLOCKS, clock_sql
from talend_nb.language.model.values import Code

_PIECE = re.compile(
    r"""
    '[^']*' | "[^"]*" | \$(\w*)\$.*?\$\1\$ | --[^\n]* | /\*.*?\*/
    | (?P<comment>^[ \t]*\#(?!\d)[^\n]*)
    | (?P<end>;\s*(?:--[^\n]*\s*)*\Z)
    | (?:(?<![:\w]):)?(?<![\w.])(?P<owner>[^\W\d]\w*)\.(?P<name>[^\W\d]\w*)(?![\w(])
    | (?<![\w.])(?P<clock>(?:now|today)\s*\(\s*\)|current_(?:date|timestamp)\b(?!\s*\())
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def with_state_bound(query: Code, scope: Scope, tables: Collection[str]) -> str:
    """`context.x`, `:context.x` and `node.KEY` become bound values, and `now()` the start of the run."""
    problems = Collector()

    def bound(match: re.Match[str]) -> str:
        if match["comment"] or match["end"]:
            return ""
        if match["clock"]:
            return clock_sql(CLOCKS[match["clock"].lower().split("(")[0].strip()])
        owner, name = match["owner"], match["name"]
        is_state = owner and (name in scope.state.get(owner, ()) or owner == "context")
        if is_state and not find_name(owner, tables):
            with problems.attempt():
                span = query.span.part(*match.span("name"))
                value = scope.member(owner, name, span, span)
                require_no_secret(value.type, f"{owner}.{name}", span)
                return trees.to_sql(value.tree)
        return match[0]

    text = textwrap.dedent(_PIECE.sub(bound, query.text)).strip()
    problems.raise_any()
    return text
