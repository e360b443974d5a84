"""The command line of a run, shared by `tjob run` and exported scripts."""

from __future__ import annotations

import argparse
import io
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.config.environment import ENGINES, Environment
from talend_nb.runtime.config.settings import Settings
from talend_nb.runtime.control.runner import execute
from talend_nb.runtime.durability.checkpoints import as_it_was
from talend_nb.runtime.engine.passes import blame
from talend_nb.runtime.engine.plan import Plan
from talend_nb.runtime.log.levels import CONSOLE, LEVELS, JsonLines, formatter, level_of, logger
from talend_nb.runtime.log.run import Run
from talend_nb.runtime.system.stopping import listening


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return name, value


def add_context_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--context", metavar="NAME", help="the context to take values from")
    parser.add_argument(
        "--context_param",
        metavar="NAME=VALUE",
        type=_pair,
        action="append",
        default=[],
        help="a value for one context variable; may be repeated",
    )


def add_environment_flags(parser: argparse.ArgumentParser) -> None:
    add_context_flags(parser)
    parser.add_argument(
        "--input",
        metavar="NAME=FILE",
        type=_pair,
        action="append",
        default=[],
        help="a Parquet or delimited file for a tDataFrameInput; may be repeated",
    )
    parser.add_argument("--context_file", metavar="FILE", help="a file of NAME=VALUE lines for context variables")
    parser.add_argument("--workdir", metavar="DIR", type=Path, help="the folder that relative paths start from")


def add_engine_flags(parser: argparse.ArgumentParser, master: bool = True) -> None:
    parser.add_argument("--engine", choices=ENGINES, help="what moves the rows")
    if master:
        parser.add_argument("--master", metavar="URL", help="Spark's master, or sc://host:port for Spark Connect")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add_engine_flags(parser)
    parser.add_argument("--resume", action="store_true", help="go on from the last failed run's latest checkpoint")
    parser.add_argument("--log4jLevel", "--log_level", "--log-level", metavar="LEVEL", help=", ".join(LEVELS))
    parser.add_argument(
        "--log_format",
        "--log-format",
        metavar="FORMAT",
        type=_formatter,
        help="text, json, or a format of Python's logging",
    )


def _formatter(layout: str) -> logging.Formatter:
    try:
        return formatter(layout)
    except ValueError:
        raise argparse.ArgumentTypeError('expected text, json, or a format like "%(asctime)s %(message)s"') from None


@listening(pass_on=False)
def run_as_told(flags: argparse.Namespace, attempt: Callable[[dict[str, Any]], Run]) -> int:
    """Sets up the console, runs a job with the flags' choices, and reports."""
    choices = choices_of(flags)
    if flags.log4jLevel:
        level_of(flags.log4jLevel)
        choices["settings"] = Settings(log_level=flags.log4jLevel)
    for handler in logging.root.handlers if flags.log_format else ():
        handler.setFormatter(flags.log_format)
    if isinstance(flags.log_format, JsonLines):  # nothing else may come between the lines
        logger.setLevel(logging.INFO)
        return attempt(choices).exit_code
    return report(attempt(choices))


def choices_of(flags: argparse.Namespace) -> dict[str, Any]:
    """The flags as keywords of an Environment."""
    choices = {"context": flags.context, "params": dict(flags.context_param)}
    if flags.context_file:
        from talend_nb.runtime.steps.actions.values import read_context_file

        with blame("--context_file"):
            choices["params"] = read_context_file(Path(flags.context_file), flags.context_file) | choices["params"]
    if getattr(flags, "resume", False):
        choices["resume"] = True
    choices |= {name: value for name in ("engine", "master") if (value := getattr(flags, name, None))}
    choices["inputs"] = {name: Path(file).absolute() for name, file in flags.input}
    if flags.workdir:
        if not flags.workdir.is_dir():
            raise JobError(f"the working directory {flags.workdir} does not exist")
        choices["workdir"] = flags.workdir.absolute()
    return choices


def exit_code_of(action: Callable[[], int]) -> int:
    """Runs a command, and reports a mistake without a traceback."""
    logging.basicConfig(format=CONSOLE)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console that lacks a character must not fail a job
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return action()
    except JobError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141


def report(run: Run) -> int:
    sys.stdout.flush()
    if run.error:
        print(run.error, file=sys.stderr)
    for message in run.messages:
        if message.level == logging.INFO:
            print(f"Note: {message.origin}: {message.text}", file=sys.stderr)
    print(run, file=sys.stderr)
    return run.exit_code


def script_flags(name: str, argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=f"Run the job {name}.", allow_abbrev=False)
    add_environment_flags(parser)
    add_run_flags(parser)
    return parser.parse_args(argv)


def main(plan: Plan, argv: Sequence[str] | None = None) -> int:
    """For a `.pyz` export, which holds a Plan."""

    def attempt(choices: dict[str, Any]) -> Run:
        if choices.get("engine") == "spark":
            raise JobError("a .pyz file does not run on Spark", hint="Export the job as a .py file.")
        return execute(plan, as_it_was(plan.name, Environment(**choices)))

    return exit_code_of(lambda: run_as_told(script_flags(plan.name, argv), attempt))
