"""Takes the secrets out of a job's texts. An export reads each from an environment variable instead."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, count

from talend_nb import secrets
from talend_nb.compiler.declarations import Declarations
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.errors import Collector, Document, JobError, Span
from talend_nb.language.lines import literal
from talend_nb.language.model.job import ConnectionDeclaration, Context, Joblet, JobStatement, Node, Routine, Test
from talend_nb.language.model.values import Code, Field, Value
from talend_nb.language.outline import without_comments
from talend_nb.language.printer import print_value
from talend_nb.runtime.engine.plan import Plan
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.formats.fixed import FixedRows

_PARAMETER_LISTS = ("headers", "query", "params", "form")
_GIVEN_ELSEWHERE = re.compile(r"""(?i)\bcontext\.|\benv\(\s*["']\w+["']\s*\)|\$\{\s*env\.""")
_HARD_QUOTES = re.compile(r"""'{3}|"{3}|\\["']""")
_ANY = "the password, token or key that the job's text had written out"


def cannot_leave_out(why: str) -> JobError:
    hint = "Put it in a context variable whose value is `env('NAME')`, and use that."
    return JobError(f"a secret is written where an export cannot leave it out: {why}", hint=hint)


def require_none_in_rows(plan: Plan) -> None:
    """Rows that are written out in the job have no place for a variable."""
    for step in (step for subjob in plan.subjobs for step in subjob.steps if isinstance(step, FixedRows)):
        cells = (pair for row in step.rows for pair in zip(step.columns, row, strict=True))
        if any(text and (column.is_secret or secrets.without_passwords(text) != text) for column, text in cells):
            raise cannot_leave_out(f"the rows of {step.node} have one")


class ExportSecrets:
    def __init__(self, graphs: Iterable[Graph]):
        self.notes: dict[str, str] = {}
        """What each environment variable is to hold."""
        self._names: dict[tuple[str, str], str] = {}
        self._known = secrets.Secrets()
        self._edits: defaultdict[Document, dict[tuple[int, int], str]] = defaultdict(dict)
        self._in_code: defaultdict[Document, dict[str, None]] = defaultdict(dict)
        """The environment variables that code reads, by way of a context variable."""
        self._remarks: defaultdict[Document, set[tuple[int, int]]] = defaultdict(set)
        """Comments in Java, and tests. No run depends on them."""
        for graph in graphs:
            variables = Declarations(flattened(graph), Collector()).variables
            passwords = {one.column.name.casefold() for one in variables if one.is_secret}
            for statement in _with_inner(one for model in (*graph.used, graph.model) for one in model.statements):
                self._search(statement, passwords, graph)

    def left_out_of(self, document: Document) -> Document:
        text, edits = document.text, dict(self._edits[document])
        for start, end in sorted({*self._remarks[document], *_comments(text, java=False)}):
            if (masked := self._masked(text[start:end], document)) != text[start:end]:
                edits |= {} if any(a < end and start < b for a, b in edits) else {(start, end): masked}
        for (start, end), new in sorted(edits.items(), reverse=True):
            text = text[:start] + new + text[end:]
        lines = [f"    {name.lower()} = `env('{name}')`\n" for name in self._in_code[document]]
        return replace(document, text=f"{text.rstrip()}\n\ncontext:\n{''.join(lines)}" if lines else text)

    def _masked(self, remark: str, document: Document) -> str:
        lines = (
            secrets.replaced(line, secrets.places_in_line(line, document.passwords, False), lambda secret: '"***"')
            for line in remark.split("\n")
        )
        return self._known.masked(secrets.scrubbed("\n".join(lines)))

    def _search(self, statement: JobStatement, passwords: set[str], graph: Graph) -> None:
        name, language = getattr(statement, "name", None) or "job", _language(statement, graph)
        base = f"{name}_PASSWORD" if isinstance(statement, ConnectionDeclaration) else f"{name}_SECRET"
        for option in getattr(statement, "options", ()):
            if secrets.is_secret_name(option.name) and _is_written(option.value):
                self._put(option.value_span, option.value, self._hole(base, option.value))
            else:
                safe = self._value(option.value, base, option.name, option.value_span, graph.dialect())
                self._put(option.value_span, option.value, safe)
        if isinstance(statement, Context):
            for field in statement.variables:
                self._variable(field, field.name.casefold() in passwords, graph.dialect())
        elif isinstance(statement, Test):
            self._remarks[statement.span.document].add((statement.span.start, statement.span.end))
        elif isinstance(statement, Node | Routine) and statement.body:
            self._body(statement.body.span, base, language)

    def _variable(self, field: Field, is_secret: bool, dialect: str) -> None:
        if field.value and (value := literal(field.value)) is not None:
            if is_secret and _is_written(value):
                name = self._name(field.name, value, f"the password context.{field.name}", shared=True)
                self._put(field.value.span, value, Code(f"env('{name}')"))
            else:
                self._put(field.value.span, value, self._value(value, "context_SECRET", "", field.value.span, dialect))

    def _value(self, value: Value, base: str, option: str, span: Span, dialect: str) -> Value:
        if isinstance(value, Code):
            return Code(self._code(value.text, base, dialect, span.document))
        if isinstance(value, str):
            return secrets.replaced(value, secrets.places(value), partial(self._hole, base))
        if not isinstance(value, tuple):
            return value
        return tuple(
            self._hole(base, item) if is_whole else self._value(item, base, option, span, dialect)
            for item, is_whole in zip(value, _wholly_secret(value, option), strict=True)
        )

    def _body(self, span: Span, base: str, language: str) -> None:
        comments = list(_comments(span.text, java=language == "java"))
        self._remarks[span.document].update((span.start + start, span.start + end) for start, end in comments)
        borders = [0, *(border for comment in comments for border in comment), len(span.text)]
        for part in map(span.part, borders[::2], borders[1::2]):
            if (safe := self._code(part.text, base, language, span.document)) != part.text:
                self._edits[span.document][part.start, part.end] = safe

    def _code(self, code: str, base: str, language: str, document: Document) -> str:
        """A literal that holds a secret is put together from its other pieces and a context variable."""
        if language == "template":
            return secrets.replaced(code, secrets.places_in_code(code), partial(self._hole, base))
        for (start, end), found in reversed(list(secrets.literals_in_code(code))):
            quote, plus = code[start], "||" if language == "sql" else "+"
            if language == "sql" and quote == '"':  # a column's name
                continue
            if re.match(r"\w", code[start - 1 : start]) or (language != "sql" and _HARD_QUOTES.search(code)):
                raise cannot_leave_out(f"{document.name} has one in code with other quotes than plain ones")

            def variable(secret: str, quote: str = quote, plus: str = plus) -> str:
                self._in_code[document][name := self._name(base, secret)] = None
                return f"{quote} {plus} context.{name.lower()} {plus} {quote}"

            pieces = secrets.replaced(code[start:end], [(a - start, b - start) for a, b in found], variable)
            code = f"{code[:start]}({pieces}){code[end:]}"
        return code

    def _put(self, span: Span, old: Value, new: Value) -> None:
        if new != old:
            self._edits[span.document][span.start, span.end] = print_value(new)

    def _hole(self, base: str, secret: Value) -> str:
        return f"${{env.{self._name(base, secret)}}}"

    def _name(self, base: str, secret: Value, what: str = _ANY, shared: bool = False) -> str:
        """Unlike secrets get numbered names, unless the name is `shared`, as by a variable's values in each context."""
        first, text = re.sub(r"\W", "_", f"TJOB_{base}".upper(), flags=re.ASCII), print_value(secret)
        self._known.add([secret] if isinstance(secret, str) and len(secret) > 3 else ())
        if (key := (first, "" if shared else text)) not in self._names:
            name = next(one for one in (first + f"_{n}" * (n > 1) for n in count(1)) if one not in self.notes)
            self._names[key], self.notes[name] = name, f"\n\nSet {name} to {what}."
        return self._names[key]


def _with_inner(statements: Iterable[JobStatement]) -> Iterator[JobStatement]:
    for statement in statements:
        yield from _with_inner(statement.statements) if isinstance(statement, Joblet) else [statement]


def _language(statement: JobStatement, graph: Graph) -> str:
    """Of its body. A `template` takes `${...}`."""
    own = {one.name: print_value(one.value).strip('"') for one in getattr(statement, "options", ())}
    type = statement.type if isinstance(statement, Node) else ""
    if type.startswith(("tPython", "tJava")):
        return "python" if type.startswith("tPython") else "java"
    return "template" if "connection" in own else own.get("language") or own.get("expressions") or graph.dialect()


def _comments(text: str, java: bool) -> Iterator[tuple[int, int]]:
    bare, start = without_comments(text, java), 0
    for line, kept in zip(text.split("\n"), bare.split("\n"), strict=True):
        if line != kept:
            changed = [place for place, (a, b) in enumerate(zip(line, kept, strict=True)) if a != b]
            yield start + changed[0], start + changed[-1] + 1
        start += len(line) + 1


def _is_written(value: Value) -> bool:
    """As against empty, or taken from the environment or from other variables."""
    return value not in (None, "", True, False) and not _GIVEN_ELSEWHERE.search(print_value(value))


def _wholly_secret(items: Sequence[Value], option: str) -> Iterator[bool]:
    """A header or a parameter is known by its name, and a command's argument by the one before it: `--password`."""
    words = [item if isinstance(item, str) else "" for item in items]
    found, ends = secrets.places(" ".join(words)), accumulate(len(word) + 1 for word in words)
    for word, end in zip(words, ends, strict=True):
        named = option in _PARAMETER_LISTS and secrets.is_secret_parameter(re.split("[:=]", word)[0])
        after = not secrets.places(word) and any(end - len(word) - 1 <= start < end for start, _ in found)
        yield (named or after) and not HOLE.search(word)
