"""The `tjob` command. Each command imports only what it needs, to start quickly."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talend_nb import __version__
from talend_nb.runtime.control.command_line import (
    add_engine_flags,
    add_environment_flags,
    add_run_flags,
    choices_of,
    exit_code_of,
    run_as_told,
)
from talend_nb.runtime.control.startup import connect_ahead

if TYPE_CHECKING:
    import pyarrow as pa

    from talend_nb.runtime.types.schema import Column

_JOB = "a .tjob file, a notebook, notebook.ipynb:name, an exported script, or a Talend .item file"


def _run(flags: argparse.Namespace) -> int:
    connect_ahead(whole=True)
    from talend_nb.job import open_job

    job = open_job(flags.job)
    return run_as_told(flags, lambda choices: job.attempt(job.environment(**choices)))


def _check(flags: argparse.Namespace) -> int:
    from talend_nb.errors import Collector
    from talend_nb.job import open_jobs

    problems = Collector()
    for place in flags.job:
        with problems.attempt():
            for job in open_jobs(place):
                compiled = job.compile(job.environment(**choices_of(flags)))
                problems.errors += compiled.errors
                for notice in compiled.notices:
                    print(f"Note: {notice}")
                if not compiled.errors:
                    print(f"{job.name}: no errors")
    problems.raise_any()
    return 0


def _preview(flags: argparse.Namespace) -> int:
    from talend_nb.job import open_job

    port = open_job(flags.job).port(flags.ref, **choices_of(flags))
    for notice in port.notices:
        print(f"Note: {notice}", file=sys.stderr)
    _print_rows(port.rows(flags.rows), port.columns, flags.csv)
    return 0


def _test(flags: argparse.Namespace) -> int:
    from talend_nb.compiler.testing.junit import junit
    from talend_nb.compiler.testing.run import Outcome
    from talend_nb.errors import JobError
    from talend_nb.job import open_jobs
    from talend_nb.runtime.engine.passes import blame

    outcomes, choices = [], choices_of(flags)
    for job in [job for place in flags.path for job in open_jobs(place, folders=True)]:
        try:
            own = job.test(**choices)
        except JobError as error:
            own = [Outcome(job.name, "its text", "broken", str(error))]
        outcomes += own
        for outcome in own:
            print(outcome, flush=True)
    if flags.junit:
        with blame("--junit"):
            flags.junit.parent.mkdir(parents=True, exist_ok=True)
            flags.junit.write_bytes(junit(outcomes))
    if not outcomes:
        raise JobError(f"there is no test in {', '.join(flags.path)}", hint='Add a "test name:" block to a job.')
    passed = sum(outcome.passed for outcome in outcomes)
    print(f"{passed} passed, {len(outcomes) - passed} failed")
    return int(passed < len(outcomes))


def _export(flags: argparse.Namespace) -> int:
    from talend_nb.job import load

    print(f"Wrote {load(flags.job).export(flags.out, **choices_of(flags))}")
    return 0


def _import(flags: argparse.Namespace) -> int:
    from talend_nb.importer.importing import import_jobs
    from talend_nb.runtime.engine.passes import blame

    report = import_jobs(flags.source, flags.outdir, flags.map_path, overwrite=flags.force)
    if flags.report:
        with blame("--report"):
            flags.report.parent.mkdir(parents=True, exist_ok=True)
            flags.report.write_text(report.as_json(), encoding="utf-8")
    print(report)
    return 0


def _prefixes(text: str) -> tuple[str, str]:
    old, equals, new = text.partition("=")
    if not old or not equals:
        raise argparse.ArgumentTypeError("expected OLD=NEW")
    return old, new


def _schema(flags: argparse.Namespace) -> int:
    from talend_nb.compiler.derive import derive_schema, reader_for, schema_name_for, table_names
    from talend_nb.job import Job
    from talend_nb.language.printer import print_statement, print_value

    name = flags.name or schema_name_for(flags.file)
    given = dict(option.partition("=")[::2] for option in flags.options)
    options = [f"path={print_value(flags.file)}"]
    start, component = "", flags.component or reader_for(flags.file)
    if "connection" in given:  # the file is then a job that declares it
        if "table" not in given:
            job = Job.parse(f"use {print_value(flags.file)}\n", name="tjob schema")
            print(*table_names(job.graph, given["connection"], job.environment()), sep="\n")
            return 0
        name, options = flags.name or schema_name_for(given["table"].replace(".", "_")), []
        start, component = f"use {print_value(flags.file)}\n", "tDBInput"
    for key, _, value in (option.partition("=") for option in flags.options):
        written = re.fullmatch(r"\d+|true|false|\[.*\]|\".*\"", value)  # a shell has taken the quotes off text
        options.append(f"{key}={value if written else print_value(value)}")
    job = Job.parse(f"{start}sample = {component}({', '.join(options)})", name="tjob schema")
    schema, inferred = derive_schema(job.graph, "sample", name, job.environment())
    for notice in inferred.notices:
        print(f"Note: {notice}", file=sys.stderr)
    print(print_statement(schema))
    return 0


def _log(flags: argparse.Namespace) -> int:
    from talend_nb.errors import JobError
    from talend_nb.runtime.connectors.typed import columns_of
    from talend_nb.runtime.log.journal import log_path
    from talend_nb.runtime.log.reader import query_log

    log = log_path(flags.workdir or Path.cwd())
    if flags.fail_if_rows and not flags.sql:
        raise JobError("--fail-if-rows needs a query", hint="Give one that finds rows only when something is wrong.")
    if flags.prune is not None:
        from talend_nb.runtime.log.prune import prune

        count = prune(log, flags.prune)
        print(f"Removed {count:,} run{'s' * (count != 1)} older than {flags.prune} day{'s' * (flags.prune != 1)}")
    if flags.html:
        from talend_nb.notebook.monitor.page import page
        from talend_nb.runtime.engine.passes import blame

        with blame("--html"):
            flags.html.parent.mkdir(parents=True, exist_ok=True)
            flags.html.write_text(page(log), encoding="utf-8")
        print(f"Wrote {flags.html}")
    if not flags.sql and (flags.html or flags.prune is not None):
        return 0
    rows = query_log(log, flags.sql)
    if len(rows) or not flags.fail_if_rows:  # cron mails whatever is printed
        _print_rows(rows, columns_of(rows.schema), flags.csv)
    return int(flags.fail_if_rows and len(rows) > 0)


def _print_rows(rows: pa.Table, columns: Sequence[Column], csv: bool) -> None:
    from talend_nb.runtime.formats.console import boxed, text_rows
    from talend_nb.runtime.formats.delimited.write import as_csv

    if csv:
        sys.stdout.write(as_csv(rows, columns))
        return
    # A value of several lines stays in its column.
    split = ([cell.splitlines() if cell else [cell] for cell in row] for row in text_rows(rows, columns))
    lines = [line for row in split for line in zip_longest(*row, fillvalue="")]
    sys.stdout.write(boxed([column.name for column in columns], lines))


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tjob", description="Talend-style jobs, run by DuckDB.")
    parser.add_argument("--version", action="version", version=f"talend_nb {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[argparse.Namespace], int], help: str, **job: Any) -> argparse.ArgumentParser:
        made = commands.add_parser(action.__name__.lstrip("_"), help=help, description=help, allow_abbrev=False)
        made.set_defaults(action=action)
        if job:
            made.add_argument("job", metavar="JOB", help=_JOB, **job)
            add_environment_flags(made)
        return made

    add_run_flags(command(_run, "run a job", nargs=None))
    add_engine_flags(command(_check, "report every error of some jobs", nargs="+"), master=False)
    preview = command(_preview, "show the first rows of a component; writes nothing", nargs=None)
    preview.add_argument("ref", metavar="REF", help="component or component.port")
    preview.add_argument("--rows", type=_count, default=100, metavar="N", help="how many (default 100)")
    export = command(_export, "write a job as a Python script", nargs=None)
    export.add_argument("out", metavar="OUT", help="a .py file, or a .pyz file with the runtime inside")
    add_engine_flags(export, master=False)
    test = command(_test, "run the test blocks of some jobs; writes nothing")
    test.add_argument("path", metavar="PATH", nargs="*", default=["."], help=f"a folder, {_JOB}")
    test.add_argument("--junit", "--junit-xml", "--junitxml", metavar="FILE", type=Path, help="write JUnit XML")
    add_environment_flags(test)
    bring = command(_import, "turn Talend's jobs into .tjob files, and tell which are ready")
    bring.add_argument(
        "source", metavar="SOURCE", type=Path, help="a workspace's folder, an export zip or an .item file"
    )
    bring.add_argument("outdir", metavar="OUTDIR", type=Path, help="the folder to write to")
    bring.add_argument("--report", metavar="FILE", type=Path, help="write every job's status and problems as JSON")
    bring.add_argument(
        "--map-path", metavar="OLD=NEW", type=_prefixes, action="append", default=[], help="change the start of paths"
    )
    bring.add_argument("--force", action="store_true", help="replace files that are there with other text")
    schema = command(_schema, "derive a named schema, with its reading options, from a file")
    schema.add_argument("file", metavar="FILE")
    schema.add_argument("options", metavar="OPTION=VALUE", nargs="*", help="the reader's options, such as sheet=Orders")
    schema.add_argument("--name", help="what to call it (default: after the file)")
    schema.add_argument("--component", metavar="TYPE", help="the reader (default: by the file's suffix)")
    log = command(_log, "query the run log")
    log.add_argument("sql", metavar="SQL", nargs="?", help="a query of job_log (default: the latest runs)")
    log.add_argument("--workdir", metavar="DIR", type=Path, help="the folder whose log to read")
    log.add_argument("--html", metavar="FILE", type=Path, help="write the monitoring console as one page")
    log.add_argument("--fail-if-rows", action="store_true", help="exit with 1 if the query gives rows; else be silent")
    log.add_argument(
        "--prune",
        metavar="DAYS",
        nargs="?",
        const=90,
        type=lambda text: _count(text.removesuffix("d")),
        help="remove the runs older than this (default 90)",
    )
    for showing in (preview, log):
        showing.add_argument("--csv", action="store_true", help="print a header line and rows")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    flags = _parser().parse_args(argv)
    return exit_code_of(lambda: flags.action(flags))
