"""`%%tjob` and `%tjob`. Loading them imports nothing heavy: that waits for the first job."""

from __future__ import annotations

import argparse
import re
import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, no_var_expand

from talend_nb.errors import JobError, suggest

if TYPE_CHECKING:
    from talend_nb.job import Job
    from talend_nb.notebook.cells import CellEditors

_CELL = re.compile(r"\s*%%tjob\b")
_COMMANDS = ("export", "load", "log", "monitor")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise JobError(message, hint=self.format_usage().strip())


def _words(line: str) -> list[str]:
    """Split as a shell does, but with backslashes left alone, so that Windows paths survive."""
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    try:
        return list(reader)
    except ValueError:
        raise JobError("a quote on the magic's line is not closed") from None


@magics_class
class JobMagics(Magics):
    shell: InteractiveShell

    @cached_property
    def cells(self) -> CellEditors:
        from talend_nb.notebook.cells import CellEditors

        return CellEditors(self.shell)

    @cell_magic("tjob")
    @no_var_expand  # the line is expanded later, so that it can go back into the cell as it was written
    def cell(self, line: str, cell: str) -> None:
        """%%tjob NAME [--run] [--context C] [--context_param k=v] [--engine spark]: show a job, and bind it."""
        name, choices, run = self._read_line("%%tjob", "NAME", line)
        if not name.isidentifier():
            raise JobError(f'"{name}" cannot name a job', hint="Use letters, digits and underscores.")
        self.cells.open_cell(line, name, cell, choices, run)

    @line_magic("tjob")
    def command(self, line: str) -> Any:
        """%tjob export NAME PATH, %tjob load PATH, %tjob log [SQL], or %tjob monitor."""
        command, _, rest = line.strip().partition(" ")
        if command not in _COMMANDS:
            hint = f"{suggest(command, _COMMANDS, 'commands')} A job's cell starts with %%tjob NAME."
            raise JobError(f'%tjob has no command "{command}"', hint=hint)
        return getattr(self, f"_{command}")(rest.strip())

    def _export(self, line: str) -> None:
        from talend_nb.job import Job
        from talend_nb.runtime.control.command_line import add_engine_flags

        parser = _Parser(prog="%tjob export", add_help=False)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("path", metavar="PATH")
        add_engine_flags(parser, master=False)
        flags = parser.parse_args(_words(line))
        jobs = {name: value for name, value in self.shell.user_ns.items() if isinstance(value, Job)}
        if flags.name not in jobs:
            hint = suggest(flags.name, jobs, "jobs") or "Execute its %%tjob cell first."
            raise JobError(f'there is no job "{flags.name}"', hint=hint)
        print(f"Wrote {jobs[flags.name].export(flags.path, engine=flags.engine)}")

    def _load(self, line: str) -> None:
        from talend_nb.job import is_item, open_job

        place, choices, run = self._read_line("%tjob load", "PATH", line)
        if ".ipynb" in Path(place).suffix.lower():
            raise JobError("%tjob load edits a .tjob file", hint="Open the notebook to edit its jobs.")
        job = open_job(Path(place).expanduser())
        name = re.sub(r"\W|^(?=\d)", "_", job.name)
        if is_item(place):
            flags = _words(line)
            flags.remove(place)
            self._adopt(job, name, shlex.join([name, *flags]), choices, run)
        else:
            job.choices |= {name: value for name, value in choices.items() if value is not None}
            self.cells.open_file(job, name, run)

    def _adopt(self, job: Job, name: str, line: str, choices: dict[str, Any], run: bool) -> None:
        """As with `%load`, the cell takes the job's text. Talend's file is never written to."""
        if children := {key: child for key, child in job.choices["inputs"].items() if child is not job}:
            self.shell.user_ns.update(children)
            print(f"It runs {', '.join(children)}, which last as long as this kernel. `tjob import` keeps them all.")
        self.shell.set_next_input(f"%%tjob {line}\n{job.text}", replace=True)
        self.cells.open_cell(line, name, job.text, choices, run)

    def _log(self, query: str) -> Any:
        from talend_nb.results import runs

        if quoted := re.fullmatch(r"""(["'])(.*)\1""", query):  # as one writes it for the command line
            query = quoted[2]
        return runs(query)

    def _monitor(self, line: str) -> Any:
        from talend_nb.notebook.monitor.widget import Monitor
        from talend_nb.runtime.log.journal import log_path

        _Parser(prog="%tjob monitor", add_help=False).parse_args(_words(line))
        return Monitor(log_path(Path.cwd()), self.shell.user_ns)

    def _read_line(self, magic: str, subject: str, line: str) -> tuple[str, dict[str, Any], bool]:
        from talend_nb.runtime.control.command_line import add_context_flags, add_engine_flags

        parser = _Parser(prog=magic, add_help=False)
        parser.add_argument("subject", metavar=subject)
        parser.add_argument("--run", action="store_true")
        add_context_flags(parser)
        add_engine_flags(parser)
        flags = parser.parse_args(_words(self.shell.var_expand(line) if magic == "%%tjob" else line))
        choices = {"context": flags.context, "params": dict(flags.context_param), "inputs": self.shell.user_ns}
        choices |= {"engine": flags.engine, "master": flags.master}
        return flags.subject, choices, flags.run


def _allow_empty_cell(lines: list[str]) -> list[str]:
    """IPython refuses a cell magic that has no lines under it."""
    return [*lines, "\n"] if len(lines) == 1 and _CELL.match(lines[0]) else lines


def _completer(shell: InteractiveShell) -> Any:
    @context_matcher(identifier="talend_nb", priority=1000)
    def match(context: CompletionContext) -> dict[str, Any]:
        if not _CELL.match(context.full_text):
            return {"completions": []}
        from talend_nb.notebook.editor.completion import complete_cell

        lines = context.full_text.split("\n")
        offset = sum(len(line) + 1 for line in lines[: context.cursor_line]) + context.cursor_position
        fragment, found = complete_cell(context.full_text, offset, shell.user_ns)
        completions = [SimpleCompletion(one.text, type=one.kind) for one in found]
        return {"completions": completions, "matched_fragment": fragment, "suppress": True, "ordered": True}

    return match


def load_ipython_extension(shell: InteractiveShell) -> None:
    shell.register_magics(JobMagics)
    if _allow_empty_cell not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_allow_empty_cell)
        shell.Completer.custom_matchers.append(_completer(shell))
