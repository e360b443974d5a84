"""Python in a job's text."""

import ast
import textwrap

from talend_nb.errors import DefinitionError
from talend_nb.language.model.values import Code


def python_source(code: Code, in_function: bool = False) -> tuple[str, ast.Module]:
    """The code without its indentation, and its tree."""
    source = textwrap.dedent(code.text)
    try:
        tree = ast.parse(source)
        if not in_function:
            compile(tree, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        lines = code.text.splitlines(keepends=True)
        number = min(getattr(error, "lineno", None) or 1, len(lines))
        line = code.part(sum(map(len, lines[: number - 1])), sum(map(len, lines[:number])))
        raise DefinitionError(f"this is not Python: {getattr(error, 'msg', 'it is too deep')}", line.span) from None
    return source, tree
