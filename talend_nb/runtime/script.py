"""The command line of a run, shared by `tjob run` and exported scripts."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.passes import blame
from talend_nb.runtime.plan import Plan
from talend_nb.runtime.run import Run
from talend_nb.runtime.runner import execute
from talend_nb.runtime.saved import as_it_was
from talend_nb.runtime.session import Environment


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


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--resume", action="store_true", help="go on from the last failed run's latest checkpoint")


def choices_of(flags: argparse.Namespace) -> dict[str, Any]:
    """The flags as keywords of an Environment."""
    choices = {"context": flags.context, "params": dict(flags.context_param)}
    if flags.context_file:
        from talend_nb.runtime.actions.values import read_context_file

        with blame("--context_file"):
            choices["params"] = read_context_file(Path(flags.context_file), flags.context_file) | choices["params"]
    if getattr(flags, "resume", False):
        choices["resume"] = True
    choices["inputs"] = {name: Path(file).absolute() for name, file in flags.input}
    if flags.workdir:
        if not flags.workdir.is_dir():
            raise JobError(f"the working directory {flags.workdir} does not exist")
        choices["workdir"] = flags.workdir.absolute()
    return choices


def exit_code_of(action: Callable[[], int]) -> int:
    """Runs a command, and reports a mistake without a traceback."""
    logging.basicConfig(format="[%(levelname)s] %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console that lacks a character must not fail a job
    gc.set_threshold(200_000)  # rows make many objects and few cycles
    atexit.register(gc.freeze)  # or leaving walks through every object once more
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


def main(plan: Plan, argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=f"Run the job {plan.name}.", allow_abbrev=False)
    add_environment_flags(parser)
    add_run_flags(parser)
    flags = parser.parse_args(argv)
    return exit_code_of(lambda: report(execute(plan, as_it_was(plan.name, Environment(**choices_of(flags))))))
