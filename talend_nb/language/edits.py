"""Changes to a job's model, made as the smallest changes to its text.

A changed part is the old one passed through `dataclasses.replace`, so it still has its span and can be found in the
text. A part with no span there is new. Comments, and all that a change does not concern, stay byte for byte.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TypeVar

from talend_nb.errors import Document, Span
from talend_nb.language.model.job import (
    Context,
    Joblet,
    JobletOutput,
    JobModel,
    JobStatement,
    Layout,
    Node,
    Position,
    Schema,
)
from talend_nb.language.model.values import Clause, Entry, Field, Input, Located, Option, Section
from talend_nb.language.outline import without_comments
from talend_nb.language.printer import (
    INDENT,
    print_entry,
    print_input,
    print_name,
    print_option,
    print_position,
    print_statement,
    print_value,
)

L = TypeVar("L", bound=Located)
Line = Entry | Position
Argument = Input | Option


class TextEdits:
    """Changes to one text, all of them in terms of its spans. `text` gives the result."""

    def __init__(self, model: JobModel, joblet: Joblet | None = None):
        """Statements are added to the `joblet`, if one is given."""
        self._joblet = joblet
        self._statements = (joblet or model).statements
        self._document: Document = model.document
        self._source = model.document.text
        self._splices: list[tuple[int, int, str]] = []

    def text(self) -> str:
        pieces, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            lines = re.sub(r"\r?\n", "\r\n", text) if "\r\n" in self._source else text
            pieces += [self._source[done:start], lines]
            done = max(done, end)
        return "".join([*pieces, self._source[done:]])

    def replace(self, span: Span, text: str) -> None:
        if text != span.text:
            self._splices.append((span.start, span.end, text))

    def add(self, statement: JobStatement, after: JobStatement | None = None) -> None:
        self.add_text(print_statement(statement), after)

    def add_text(self, text: str, after: JobStatement | None = None) -> None:
        """Statements go after another, or else at the end, though before the layout. Blocks are set apart."""
        statements = self._statements
        layout = statements[-1] if statements and isinstance(statements[-1], Layout) else None
        if self._joblet:
            self._add_inside(self._joblet, text, after)
            return
        if after:
            at = self._line_end(after.span.end)
        else:
            head = self._source[: self._above(layout)] if layout else self._source
            at = self._line_end(len(head.rstrip())) if head.strip() else 0
            after = next((one for one in reversed(statements) if one.span.end <= at), None)
        apart = "\n" in text or text.endswith(":") or after is None or "\n" in after.span.text
        rest = self._source[at:]
        if not at:
            self._insert(0, text + "\n" * (2 if rest.strip() else not rest))
        else:
            crowded = "\n" in text and re.match(r"\r?\n[ \t]*\S", rest)
            self._insert(at, "\n" * (1 + apart) + text + "\n" * bool(crowded or not rest))

    def _add_inside(self, joblet: Joblet, text: str, after: JobStatement | None) -> None:
        earlier = [one for one in joblet.statements if not isinstance(one, Layout)]
        if not re.match(r"(output\s+\w|layout:)", text):
            earlier = [one for one in earlier if not isinstance(one, JobletOutput)]
        last = after if after in earlier else earlier[-1] if earlier else None
        indent = self._indent(joblet.statements[0].span.start) if joblet.statements else INDENT
        self._set_colon(joblet, True)
        self._insert(
            self._line_end((last.span if last else joblet.header_span).end), f"\n{textwrap.indent(text, indent)}"
        )

    def add_before(self, statement: JobStatement, following: JobStatement) -> None:
        """It goes above any comment that leads into the following statement."""
        self._insert(self._above(following), f"{print_statement(statement)}\n\n")

    def remove(self, *statements: JobStatement) -> None:
        """Their lines go, and with them a blank line that would be left beside another."""
        stretches: list[tuple[int, int]] = []
        for span in sorted((statement.span for statement in statements), key=lambda span: span.start):
            start = self._line_start(span.start)
            if stretches and not self._source[stretches[-1][1] : start].strip():
                start = stretches.pop()[0]
            stretches.append((start, self._line_end(span.end)))
        for start, end in stretches:
            self._remove_stretch(start, end)

    def _remove_stretch(self, start: int, end: int) -> None:
        above = re.search(r"(?:\A|\n)([ \t]*\r?\n)\Z", self._source[max(0, start - 200) : start])
        below = re.compile(r"(\r?\n)?([ \t]*\r?\n)?").match(self._source, end)
        assert below
        if (above or not start) and below[2]:
            end = below.end()
        else:
            end += len(below[1] or "")
            start -= len(above[1]) if above and end == len(self._source) else 0
        self._splices.append((start, end, ""))

    def change(self, old: JobStatement, new: JobStatement) -> None:
        if isinstance(old, Node) and isinstance(new, Node):
            self.replace(old.name_span, new.name)
            if old.type != new.type:
                self.replace(old.type_span, new.type)
            self._arguments(old, [*old.inputs, *old.options], [*new.inputs, *new.options])
            if old.body != new.body:
                self.set_body(old, textwrap.dedent(new.body.text) if new.body else "")
        elif isinstance(old, Schema) and isinstance(new, Schema) and (old.name, old.options) == (new.name, new.options):
            self.change_lines(old, old.fields, new.fields)
        elif isinstance(old, Context) and isinstance(new, Context) and old.name == new.name:
            self.change_lines(old, old.variables, new.variables)
        elif isinstance(old, Layout) and isinstance(new, Layout):
            self.change_lines(old, old.positions, new.positions)
        elif old != new:
            self._rewrite(old.span if "\n" in old.span.text else old.header_span, print_statement(new))

    def set_body(self, node: Node, text: str) -> None:
        """Replaces all the lines under a component. `text` has no indentation of its own."""
        indent = self._indent(node.body.part(0).span.start) if node.body else self._indent(node.span.start) + INDENT
        lines = textwrap.indent(textwrap.dedent(text).strip("\n").rstrip(), indent)
        self._set_colon(node, bool(lines))
        if node.body and lines:
            self.replace(node.body.span, lines)
        elif node.body:
            self._remove_lines(node.body.span)
        elif lines:
            self._insert(self._line_end(node.header_span.end), f"\n{lines}")

    def change_lines(self, owner: JobStatement | Section, old: Sequence[Line], new: Sequence[Line]) -> None:
        """Makes the lines under a statement or a section into the new ones."""
        inside = re.search(r"\n([ \t]+)[^\s#]", self._source[owner.header_span.end : owner.span.end])
        indent = inside[1] if inside else self._indent(owner.span.start) + INDENT
        at, pairs = self._line_end(owner.header_span.end), self._paired(old, new)
        self._set_colon(owner, bool(new) or not isinstance(owner, Node))
        for before, after in pairs:
            if before and after:
                self._change_line(before, after)
            elif before:
                self._remove_lines(before.span)
            elif after:
                moved = after in old and after.span.document is self._document
                own = self._source[self._line_start(after.span.start) : self._line_end(after.span.end)]
                self._insert(at, "\n" + textwrap.indent(textwrap.dedent(own) if moved else _printed(after), indent))
            at = self._line_end(before.span.end) if before else at

    def _change_line(self, old: Line, new: Line) -> None:
        if old == new:
            return
        if isinstance(old, Section) and isinstance(new, Section) and bool(old.subject) == bool(new.subject):
            if old.subject and new.subject and old.subject != new.subject:
                self.replace(old.subject.span, print_input(new.subject))
            self._arguments(old, old.options, new.options)
            self.change_lines(old, old.entries, new.entries)
        elif isinstance(old, Field) and isinstance(new, Field) and replace(old, name=new.name) == new:
            self.replace(old.name_span, print_name(new.name))
        elif isinstance(old, Field) and isinstance(new, Field) and old.value and replace(old, value=new.value) == new:
            if new.value:
                self._rewrite(old.value.span, new.value.text, INDENT)
            else:
                self._rewrite(old.span, _printed(new))
        elif isinstance(old, Clause) and isinstance(new, Clause) and old.keyword == new.keyword:
            self._rewrite(old.code.span, new.code.text, INDENT)
        else:
            self._rewrite(old.span, _printed(new))

    def _rewrite(self, span: Span, text: str, deeper: str = "") -> None:
        lines = [line.strip() if deeper else line for line in text.splitlines() if line.strip()]
        self.replace(span, f"\n{self._indent(span.start)}{deeper}".join(lines))

    def _arguments(self, owner: Node | Section, old: Sequence[Argument], new: Sequence[Argument]) -> None:
        if list(old) == list(new):
            return None
        header = owner.header_span
        bare = without_comments(header.text)
        if "(" not in bare:
            return self._insert(header.end, f"({', '.join(map(_argument, new))})")
        if not new and isinstance(owner, Section):
            return self._splices.append((header.start + bare.index("("), header.end, ""))
        return self._edit_arguments(header, sorted(old, key=lambda one: one.span.start), new)

    def _edit_arguments(self, header: Span, old: Sequence[Argument], new: Sequence[Argument]) -> None:
        """Each argument has the comma that follows it. The last one has it only if the old last one had."""
        bare = without_comments(header.text)
        commas = {id(one): re.compile(r"\s*,").match(bare, one.span.end - header.start) for one in old}
        trailing = bool(old and commas[id(old[-1])])
        pairs = self._paired(old, new)
        left, at, indent = len(new), header.start + bare.index("(") + 1, None
        for before, after in pairs:
            first, left = left == len(new), left - bool(after)
            mark = "," * bool(left or trailing)
            if before is None:
                assert after
                gap = f"\n{indent}" if indent is not None else "" if first else " "
                self._insert(at, f"{gap}{_argument(after)}{mark}{' ' * bool(first and left and indent is None)}")
                continue
            comma = commas[id(before)]
            end = header.start + comma.end() if comma else before.span.end
            start = self._line_start(before.span.start)
            rest = without_comments(self._source[end : self._line_end(end)])
            alone = not self._source[start : before.span.start].strip() and not rest.strip()
            if after is None:
                self._remove_argument(before.span, end, alone, first)
                continue
            self._change_argument(before, after)
            if mark and not comma:
                self._insert(end, mark)
            elif comma and not mark:
                self._splices.append((end - 1, end, ""))
            at, indent = (self._line_end(end), self._indent(start)) if alone else (end, None)

    def _change_argument(self, old: Argument, new: Argument) -> None:
        if isinstance(old, Option) and isinstance(new, Option) and old.name == new.name and old != new:
            self.replace(old.value_span, print_value(new.value))
        elif old != new:
            self.replace(old.span, _argument(new))

    def _remove_argument(self, span: Span, end: int, alone: bool, first: bool) -> None:
        start = span.start
        if alone:
            return self._remove_lines(Span(self._document, start, end))
        lead = self._source[self._line_start(start) : start]
        if first or not lead.strip():
            end += len(self._source[end:]) - len(self._source[end:].lstrip(" "))
        else:
            start -= len(lead) - len(lead.rstrip(" "))
        return self._splices.append((start, end, ""))

    def _paired(self, old: Sequence[L], new: Sequence[L]) -> list[tuple[L | None, L | None]]:
        """The old and the new side by side. One that has moved is removed in one place and added in another."""
        places = [one.span.start for one in old]
        wanted = [one.span.start if one.span.document is self._document else -1 for one in new]
        pairs: list[tuple[L | None, L | None]] = []
        for tag, start, end, first, last in SequenceMatcher(None, places, wanted, autojunk=False).get_opcodes():
            if tag == "equal":
                pairs += zip(old[start:end], new[first:last], strict=True)
            else:
                pairs += [*((one, None) for one in old[start:end]), *((None, one) for one in new[first:last])]
        return pairs

    def _set_colon(self, owner: JobStatement | Section, wanted: bool) -> None:
        end = owner.header_span.end
        colon = re.compile(r"[ \t]*:").match(self._source, end)
        if wanted and not colon:
            self._insert(end, ":")
        elif colon and not wanted:
            self._splices.append((end, colon.end(), ""))

    def _remove_lines(self, span: Span) -> None:
        """From the end of the line above, so that what is added after that line stays clear of it."""
        self._splices.append((self._line_end(self._line_start(span.start) - 1), self._line_end(span.end), ""))

    def _insert(self, at: int, text: str) -> None:
        self._splices.append((at, at, text))

    def _above(self, statement: JobStatement) -> int:
        start = self._line_start(statement.span.start)
        while start and self._source[self._line_start(start - 1)] == "#":
            start = self._line_start(start - 1)
        return start

    def _line_start(self, at: int) -> int:
        return self._source.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        end = self._source.find("\n", at)
        return len(self._source) if end < 0 else end - (self._source[end - 1 : end] == "\r")

    def _indent(self, at: int) -> str:
        line = self._source[self._line_start(at) : self._line_end(at)]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _printed(line: Line) -> str:
    return print_position(line) if isinstance(line, Position) else print_entry(line)


def _argument(argument: Argument) -> str:
    return print_input(argument) if isinstance(argument, Input) else print_option(argument)
