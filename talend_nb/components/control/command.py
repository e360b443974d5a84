"""Running another program."""

import re
from dataclasses import dataclass
from typing import Literal

from talend_nb.components.actions import OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.runtime.engine.plan import Template
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.formats.delimited.options import codec_of
from talend_nb.runtime.steps.actions.system import RunCommand

_QUOTED = re.compile(r"""\$\{[^{}]*\}|"(?P<double>[^"]*)"|'(?P<single>[^']*)'""")
_WORD = re.compile(r"""(?:\$\{[^{}]*\}|"[^"]*"|'[^']*'|\S)+""")
_SHELL_WORD = re.compile(r"\|\|?|&&?|;|<|\d?>.*")


@dataclass(frozen=True, kw_only=True)
class System(OnceOrEachRow):
    """Run a program. There is no shell, so a value that is filled in is always exactly one argument."""

    talend_name = "tSystem"
    icon = "console"
    keys = {"EXIT_VALUE": "int", "OUTPUT": "varchar", "ERROROUTPUT": "varchar"}
    spellings = {"args": "arguments"}
    example = 'hello = tSystem(command=["echo", "this is ${job.name}"])'

    command: tuple[str, ...] = option(
        'The program and its arguments, such as ["gzip", "out.csv"]. Text is split at spaces'
    )
    arguments: tuple[str, ...] = option("More arguments, added after those in command", ())
    directory: str = option("The folder to run it in", ".", kind="path")
    environment: tuple[str, ...] = option('Environment variables to add, such as ["LANG=C"]', ())
    encoding: str = option("The character encoding of the program's output", "UTF-8", check=codec_of)
    timeout: float | None = option("Stop the program, and fail, after this many seconds", None)
    show: bool = option("Print the program's output", True)
    on_error: Literal["fail", "ignore"] = option(
        "If the exit code is not 0: fail stops the job, ignore goes on", "fail"
    )

    def action(self, site: Site) -> RunCommand:
        words = self._split(site) if isinstance(site.node.option("command"), str) else self.command
        if not words:
            raise DefinitionError("the command is empty", site.span_of("command"))
        return RunCommand(
            site.name,
            arguments=(*words, *self.arguments),
            directory=self.directory,
            variables=self.environment,
            encoding=self.encoding,
            timeout=self.timeout,
            show=self.show,
            on_error=self.on_error,
        )

    def _split(self, site: Site) -> tuple[str, ...]:
        """Splits before anything is filled in."""
        words = _WORD.findall(self.command[0])
        if operator := next(filter(_SHELL_WORD.fullmatch, words), None):
            hint = 'Start one, with values after its script: ["sh", "-c", \'ls "$1" | wc\', "sh", "${context.dir}"].'
            raise DefinitionError(f'"{operator}" needs a shell, and there is none', site.span_of("command"), hint)
        plain = (_QUOTED.sub(lambda part: part[part.lastgroup or 0], word) for word in words)
        return tuple(Template(word) if HOLE.search(word) else word for word in plain)
