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
_REFERENCE = re.compile(r"(?i)\w\.[^\W\d]|\benv\(")
_FALLBACK = re.compile(r"""(?i)(\benv\(\s*["']\w+["'])\s*,\s*(?:'[^']+'|"[^"]+")\s*\)""")
_ALIAS = re.compile(r"(?i)\W*context\.(\w+)\W*")
_GOES_ON = re.compile(r"--[\w-]+[= ]\S+[;&][^\s&]")
_HARD_QUOTES = re.compile(r"""'{3}|"{3}|\\["']""")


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
        self._known: set[str] = set()
        self._first_values: dict[tuple[Document, str], Value] = {}
        self._where = ""
        self._edits: defaultdict[Document, dict[tuple[int, int], str]] = defaultdict(dict)
        self._in_code: defaultdict[Document, dict[str, None]] = defaultdict(dict)
        """The environment variables that code reads, by way of a context variable."""
        self._remarks: defaultdict[Document, set[tuple[int, int]]] = defaultdict(set)
        """Comments in Java, and tests. No run depends on them."""
        for graph in graphs:
            variables = Declarations(flattened(graph), Collector()).variables
            passwords = {one.column.name.casefold() for one in variables if one.is_secret}
            fields = [field for context in graph.model.all(Context) for field in context.variables if field.value]
            while more := _copied_into(passwords, fields) - passwords:
                passwords |= more
            for statement in _with_inner(one for model in (graph.model, *graph.used) for one in model.statements):
                self._search(statement, passwords, graph)

    def left_out_of(self, document: Document) -> Document:
        text, edits = document.text, dict(self._edits[document])
        for start, end in sorted({*self._remarks[document], *_comments(text, java=False)}):
            if (masked := self._masked(text[start:end], document)) != text[start:end]:
                edits |= {} if any(a < end and start < b for a, b in edits) else {(start, end): masked}
        for (start, end), new in sorted(edits.items(), reverse=True):
            text = text[:start] + new + text[end:]
        for secret in self._known:
            if len(secret) > 5 and not secret.isalpha() and secret in text:
                line = text.count("\n", 0, text.index(secret)) + document.first_line
                raise cannot_leave_out(f"{document.name}, line {line}, repeats one")
        lines = [f"    {name.lower()} = `env('{name}')`\n" for name in self._in_code[document]]
        return replace(document, text=f"{text.rstrip()}\n\ncontext:\n{''.join(lines)}" if lines else text)

    def _masked(self, remark: str, document: Document) -> str:
        lines = (
            secrets.replaced(line, secrets.places_in_line(line, document.passwords, False), lambda secret: '"***"')
            for line in remark.split("\n")
        )
        return secrets.Secrets(self._known).masked(secrets.scrubbed("\n".join(lines)))

    def _search(self, statement: JobStatement, passwords: set[str], graph: Graph) -> None:
        name, language = getattr(statement, "name", None) or "job", _language(statement, graph)
        base = f"{name}_PASSWORD" if isinstance(statement, ConnectionDeclaration) else f"{name}_SECRET"
        for option in getattr(statement, "options", ()):
            value, span = option.value, option.value_span
            self._where = f"{option.name}= of {name}, in {span.document.name}, line {span.line}"
            if option.name == "label" and isinstance(value, str):
                self._put(span, value, secrets.scrubbed(value))
            elif secrets.is_secret_name(option.name):
                self._put(span, value, self._hole(base, value) if _is_written(value) else _without_fallback(value))
            else:
                self._put(span, value, self._value(value, base, option.name, span, graph.dialect()))
        self._where = f"the lines of {name}, in {statement.span.document.name}, line {statement.span.line}"
        if isinstance(statement, Context):
            for field in statement.variables:
                self._variable(field, field.name.casefold() in passwords, graph.dialect())
        elif isinstance(statement, Test) and statement.body:
            self._remarks[statement.span.document].add((statement.body.span.start, statement.body.span.end))
        elif isinstance(statement, Node | Routine) and statement.body:
            self._body(statement.body.span, base, language)

    def _variable(self, field: Field, is_secret: bool, dialect: str) -> None:
        if field.value and (value := literal(field.value)) is not None:
            span = field.value.span
            self._where = f"context.{field.name}, in {span.document.name}"
            if is_secret and (_is_written(value) or (field.type == "password" and isinstance(value, str) and value)):
                first = self._first_values.setdefault((span.document, field.name), value)  # one name for all contexts
                self._remember(str(value))
                self._put(span, value, Code(f"env('{self._name(field.name, first)}')"))
            else:
                safe = _without_fallback(value) if is_secret else value
                self._put(span, value, self._value(safe, f"{field.name}_SECRET", "", span, dialect))

    def _value(self, value: Value, base: str, option: str, span: Span, dialect: str) -> Value:
        if isinstance(value, Code):
            return Code(self._code(value.text, base, dialect, span.document))
        if isinstance(value, str):
            # Outside a list of variables, NAME=value with more after it starts a shell's command.
            lead = "export " if option != "environment" and re.match(r"[A-Z\d_]+=[^\s;]* ", value) else ""
            found = [(start - len(lead), end - len(lead)) for start, end in secrets.places(lead + value)]
            if any(_GOES_ON.search(value, max(0, start - 40), end + 2) for start, end in found):
                raise cannot_leave_out(f"it is not clear where it ends in {self._where}")
            return secrets.replaced(value, found, partial(self._hole, base, what="the decoded secret in"))
        if not isinstance(value, tuple):
            return value
        return tuple(
            self._hole(base, item, "the whole item, with its name if it has one, in")
            if is_whole
            else self._value(item, base, option, span, dialect)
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
            return secrets.replaced(code, secrets.places_in_code(code), partial(self._hole, base, what="the secret in"))
        for (start, end), found in reversed(list(secrets.literals_in_code(code))):
            quote, plus = code[start], "||" if language == "sql" else "+"
            if language == "sql" and quote == '"':  # a column's name
                continue
            if re.match(r"\w", code[start - 1 : start]) or (language != "sql" and _HARD_QUOTES.search(code)):
                raise cannot_leave_out(f"it is among quotes that are not plain ones, in {self._where}")

            def variable(secret: str, quote: str = quote, plus: str = plus) -> str:
                self._in_code[document][name := self._name(base, secret, "the secret in")] = None
                return f"{quote} {plus} context.{name.lower()} {plus} {quote}"

            pieces = secrets.replaced(code[start:end], [(a - start, b - start) for a, b in found], variable)
            code = f"{code[:start]}({pieces}){code[end:]}"
        return code

    def _put(self, span: Span, old: Value, new: Value) -> None:
        if new != old:
            self._edits[span.document][span.start, span.end] = print_value(new)

    def _remember(self, secret: Value) -> None:
        """A very short one would be found inside other words."""
        if isinstance(secret, str) and len(secret) > 3:
            self._known.add(secret)

    def _hole(self, base: str, secret: Value, what: str = "the value of") -> str:
        return f"${{env.{self._name(base, secret, what)}}}"

    def _name(self, base: str, secret: Value, what: str = "the value of") -> str:
        """Unlike secrets get numbered names."""
        first = re.sub(r"\W", "_", f"TJOB_{base}".upper(), flags=re.ASCII)
        self._remember(secret)
        if (key := (first, print_value(secret))) not in self._names:
            name = next(one for one in (first + f"_{n}" * (n > 1) for n in count(1)) if one not in self.notes)
            self._names[key], self.notes[name] = name, f"\n\nSet {name} to {what} {self._where}."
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
    """As against empty, or taken from the environment or from other values."""
    if isinstance(value, Code):
        return not _REFERENCE.search(re.sub(r"""'[^']*'|"[^"]*\"""", "", value.text))
    return value not in (None, "", True, False) and not HOLE.search(print_value(value))


def _without_fallback(value: Value) -> Value:
    return Code(_FALLBACK.sub(r"\1)", value.text)) if isinstance(value, Code) else value


def _copied_into(passwords: set[str], fields: Iterable[Field]) -> set[str]:
    """The variables that a password has as its whole value."""
    copies = (_ALIAS.fullmatch(one.value.text) for one in fields if one.value and one.name.casefold() in passwords)
    return {copy[1].casefold() for copy in copies if copy}


def _wholly_secret(items: Sequence[Value], option: str) -> Iterator[bool]:
    """A header or a parameter is known by its name, and a command's argument by the one before it: `--password`."""
    words = [item if isinstance(item, str) else "" for item in items]
    found, ends = secrets.places(" ".join(words)), accumulate(len(word) + 1 for word in words)
    for word, end in zip(words, ends, strict=True):
        named = option in _PARAMETER_LISTS and secrets.is_secret_parameter(re.split("[:=]", word)[0])
        after = not secrets.places(word) and any(end - len(word) - 1 <= start < end for start, _ in found)
        yield (named or after) and not HOLE.search(word) and not re.match(secrets.PLAIN_KEY, word)
