"""`%%tjob` and `%tjob`."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class
from IPython.display import display

from talend_nb.errors import Document, JobError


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

    @cell_magic("tjob")
    def cell(self, line: str, cell: str) -> None:
        """%%tjob NAME [--run] [--context C] [--context_param k=v]: show a job, and bind it to NAME."""
        from talend_nb.job import Job
        from talend_nb.runtime.script import add_context_flags

        parser = _Parser(prog="%%tjob", add_help=False)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--run", action="store_true")
        add_context_flags(parser)
        flags = parser.parse_args(_words(line))
        if not flags.name.isidentifier():
            raise JobError(f'"{flags.name}" cannot name a job', hint="Use letters, digits and underscores.")
        choices = {"context": flags.context, "params": dict(flags.context_param), "inputs": self.shell.user_ns}
        job = self.shell.user_ns[flags.name] = Job(Document(flags.name, cell, first_line=2), **choices)
        if flags.run:
            display(job.run())
        else:
            job.compile(job.environment()).sound()

    @line_magic("tjob")
    def command(self, line: str) -> Any:
        """%tjob export NAME PATH, or %tjob log [SQL]."""
        from talend_nb.job import Job
        from talend_nb.results import to_pandas
        from talend_nb.runtime.log.journal import log_path
        from talend_nb.runtime.log.reader import query_log

        command, _, rest = line.strip().partition(" ")
        if command == "log":
            return to_pandas(query_log(log_path(Path.cwd()), rest.strip() or None))
        if command == "export" and len(words := _words(rest)) == 2:
            if not isinstance(job := self.shell.user_ns.get(words[0]), Job):
                raise JobError(f'there is no job "{words[0]}"', hint="Execute its %%tjob cell first.")
            print(f"Wrote {job.export(words[1])}")
            return None
        raise JobError("this is no %tjob command", hint="Write %tjob export NAME PATH, or %tjob log [SQL].")


def load_ipython_extension(shell: InteractiveShell) -> None:
    shell.register_magics(JobMagics)
