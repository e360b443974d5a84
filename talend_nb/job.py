"""The public Job."""

from __future__ import annotations

import logging
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talend_nb.compiler.build import Compiled, compile_job, in_text_order
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.compiler.libraries import library_notices
from talend_nb.compiler.preview import Preview, locate
from talend_nb.compiler.zones import zone_notices
from talend_nb.errors import Collector, Document, JobError, Problems, suggest
from talend_nb.language.files import Stored, find_jobs, read_jobs, read_text
from talend_nb.language.model.job import Joblet, Test
from talend_nb.language.parser import parse
from talend_nb.language.scripts import PackedJob, read_script
from talend_nb.results import to_pandas, to_relation
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.config.settings import Settings
from talend_nb.runtime.control.runner import execute, recorded, recover_killed
from talend_nb.runtime.durability.checkpoints import Checkpoint, as_it_was, folder_of, read_checkpoint
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT
from talend_nb.runtime.log.run import Message, Run
from talend_nb.runtime.system.stopping import listening

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

    from talend_nb.compiler.testing.run import Outcome
    from talend_nb.components.base import Notice


class Job:
    """A job's text, and all that can be done with it. Only `run` and `export` write.

    Methods that take `**choices` accept those of `run`: `context`, `params`, `inputs`, `workdir`, `settings`, `engine`.
    """

    def __init__(self, document: Document, path: Path | None = None, **choices: Any):
        """Takes any text, however broken; `parse` is the usual way in. `choices` are defaults for later calls."""
        self.path = path
        self.choices = choices
        self.rewrite(document)

    @classmethod
    def parse(cls, text: str, name: str = "job", **choices: Any) -> Job:
        """Raises a JobError, with every error of the job, if the text cannot be read."""
        return cls(Document(name, text), **choices).readable()

    def rewrite(self, document: Document) -> None:
        """Replaces the job's text."""
        self.document = document
        self.model, self.syntax_errors = parse(document)
        self._graph: Graph | None = None

    @property
    def graph(self) -> Graph:
        """Follows changes to the files that the job uses."""
        if self._graph is None or self._graph.is_stale():
            self._graph = Graph(
                self.model, self.path, Path(self.choices.get("workdir") or ""), self.choices.get("packed")
            )
        return self._graph

    def joblet(self, name: str) -> Graph:
        """The inside of a joblet, by its name or by that of a component that uses it.

        Its spans point into the text that defines it. Its rows are previewed as `component/inner`.
        """
        graph = self.graph
        if joblet := graph.vertices[name].joblet if name in graph.vertices else graph.joblets.get(name):
            return graph.inside(joblet)
        raise JobError(f'there is no joblet "{name}"', hint=suggest(name, graph.joblets, "joblets"))

    def readable(self) -> Job:
        if self.syntax_errors:
            raise Problems(self.check())
        return self

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def text(self) -> str:
        return self.document.text

    def check(self, **choices: Any) -> list[JobError]:
        """Every error of the job, in the order of its text. It needs no data where schemas are declared."""
        try:
            return self.compile(self.environment(**choices)).errors
        except JobError as error:
            return in_text_order([*self.syntax_errors, error])

    def notices(self, **choices: Any) -> list[Notice]:
        """What is worth knowing but is no error, such as a column that stays text because its dates are ambiguous."""
        return self.compile(self.environment(**choices)).notices

    def preview(self, ref: str, rows: int = 100, **choices: Any) -> pd.DataFrame:
        """The true first rows of `component` or `component.port`."""
        if rows < 0:
            raise JobError("rows cannot be negative")
        port = self.port(ref, **choices)
        return to_pandas(port.rows(rows), port.columns)

    def df(self, ref: str, **choices: Any) -> pd.DataFrame:
        """All its rows."""
        port = self.port(ref, calls_python=True, **choices)
        return to_pandas(port.rows(), port.columns)

    def relation(self, ref: str, **choices: Any) -> duckdb.DuckDBPyRelation:
        """All its rows, as a DuckDB relation with exact types that can be used again and again."""
        port = self.port(ref, calls_python=True, **choices)
        return to_relation(port.rows(), port.columns)

    def sql(self, ref: str, **choices: Any) -> str:
        """The SQL that gives its rows."""
        return self.port(ref, **choices).sql()

    def port(self, ref: str, calls_python: bool = False, **choices: Any) -> Preview:
        try:
            return Preview(self.graph, ref, replace(self.environment(**choices), calls_python=calls_python))
        except JobError:
            self.readable()
            raise

    def run(
        self,
        context: str | None = None,
        params: Mapping[str, object] | None = None,
        inputs: Mapping[str, object] | None = None,
        workdir: str | Path | None = None,
        settings: Settings | None = None,
        resume: bool = False,
        engine: str | None = None,
        master: str | None = None,
    ) -> Run:
        """Runs the job and logs the run. A failure raises a JobError, whose `run` is the failed Run.

        With `resume`, it goes on from the latest checkpoint of the last failed run. With `engine="spark"`, Spark moves
        the rows: on `master` if that is given, else on the session that is running, else on this machine.
        """
        run = self.attempt(self.environment(context, params, inputs, workdir, settings, resume, engine, master))
        if run.error:
            run.error.run = run
            raise run.error
        return run

    @listening()
    def attempt(self, environment: Environment, on_start: Callable[[Run], object] | None = None) -> Run:
        """Like `run`, but a failure is only the `error` of the Run. `on_start` gets the Run, to watch or stop it."""
        recovered = recover_killed(self.name, environment)
        try:
            environment = as_it_was(self.name, replace(environment, inferred={}))
            compiled = self.compile(environment, Purpose.RUN).sound()
        except JobError as error:
            run = Run(self.name, environment.context or DEFAULT_CONTEXT, messages=recovered)
            with recorded(run, environment):
                raise error from None
            return run
        run = execute(compiled.plan, environment, on_start)
        run.messages[:0] = [Message(logging.INFO, notice.node, notice.text) for notice in compiled.notices]
        run.messages[:0] = recovered
        if run.error:
            locate(run.error, self.graph)
        return run

    def test(self, name: str | None = None, **choices: Any) -> list[Outcome]:
        """Runs the job's `test` blocks, or the one test or `test.instance` that is named. Nothing is written."""
        from talend_nb.compiler.testing.run import run_case

        cases = [case for test in self.readable().model.all(Test) for case in test.cases]
        chosen = [case for case in cases if name in (None, case.name, case.name.partition(".")[0])]
        if name and not chosen:
            raise JobError(f'there is no test "{name}"', hint=suggest(name, (case.name for case in cases), "tests"))
        return [run_case(case, self.graph, self.environment(**choices)) for case in chosen]

    def capture_test(self, component: str, name: str | None = None, rows: int = 20, **choices: Any) -> str:
        """The text of a `test` block with the component's first input rows, and what it makes of them now."""
        from talend_nb.compiler.testing.capture import capture

        return capture(self.readable().graph, component, self.environment(**choices), rows, name)

    def checkpoint(self, **choices: Any) -> Checkpoint | None:
        """Where `run(resume=True)` would start: see its `run_id` and `next`. None if there is nothing to resume."""
        return read_checkpoint(folder_of(self.name, self.environment(**choices).workdir))

    def export(self, path: str | Path, **choices: Any) -> Path:
        """Writes a Python script that holds the job. It fixes inferred types and the zone, and leaves secrets out.

        A `.pyz` file holds the runtime too, and needs only duckdb, pyarrow and the job's drivers.
        """
        from talend_nb.compiler.export import export

        path = Path(path).expanduser()
        if path.suffix.lower() not in (".py", ".pyz"):
            raise JobError(f"{path} cannot be exported to", hint="Give a name that ends in .py or .pyz.")
        environment = self.environment(**choices)
        if environment.engine == "spark" and path.suffix.lower() == ".pyz":
            raise JobError("spark-submit takes no .pyz file", hint="Give a name that ends in .py.")
        export(self.compile(environment, Purpose.EXPORT).sound(), environment, path)
        return path

    def compile(self, environment: Environment, purpose: Purpose = Purpose.CHECK) -> Compiled:
        compiled = compile_job(self.graph, environment, purpose)
        idle = self._idle_errors() if purpose is Purpose.CHECK else []
        compiled.notices += (
            [*zone_notices(compiled.plan), *library_notices(compiled.plan)] if purpose is Purpose.CHECK else ()
        )
        compiled.errors = in_text_order([*self.syntax_errors, *compiled.errors, *idle])
        return compiled

    def _idle_errors(self) -> list[JobError]:
        """Those in tests, and in joblets that may not be used. They stop no run."""
        problems, graph = Collector(), self.graph
        for case in (case for test in self.model.all(Test) for case in test.cases):
            for table in (*case.given, *case.expected):
                with problems.attempt():
                    flattened(graph).port(table.port)
        for joblet in self.model.all(Joblet):
            inner = graph.inside(graph.joblets.get(joblet.name, joblet))
            problems.errors += [
                *inner.errors,
                *(error for vertex in inner.vertices.values() for error in vertex.errors),
            ]
        return problems.errors

    def environment(
        self,
        context: str | None = None,
        params: Mapping[str, object] | None = None,
        inputs: Mapping[str, object] | None = None,
        workdir: str | Path | None = None,
        settings: Settings | None = None,
        resume: bool = False,
        engine: str | None = None,
        master: str | None = None,
    ) -> Environment:
        """The choices of one call, over those that the job was made with."""
        usual = self.choices
        return Environment(
            context or usual.get("context"),
            {**usual.get("params", {}), **(params or {})},
            ChainMap(dict(inputs or {}), usual.get("inputs", {})),
            Path(workdir or usual.get("workdir") or Path.cwd()).absolute(),
            settings or usual.get("settings") or Settings(),
            resume=resume,
            engine=engine or usual.get("engine") or "duckdb",
            master=master or usual.get("master"),
        )

    def __repr__(self) -> str:
        return f"<Job {self.name}: {', '.join(self.graph.vertices) or 'empty'}>"


def stored_job(stored: Stored) -> Job:
    """A notebook's jobs work in its folder, as they do in its kernel."""
    return Job(stored.document, stored.path, workdir=stored.path.absolute().parent if stored.in_notebook else None)


def packed_job(packed: PackedJob, engine: str, path: Path | None = None) -> Job:
    return Job(packed.document, path, packed=packed, engine=engine)


def is_item(place: str | Path) -> bool:
    return Path(place).suffix.lower() == ".item"


def open_jobs(place: str | Path, folders: bool = False) -> list[Job]:
    """Those of a file, a notebook or a folder, whatever their errors. Talend's is imported, with its children."""
    if (path := Path(place)).is_dir() and folders:
        return list(map(stored_job, find_jobs(path)))
    if path.suffix.lower() == ".py":
        return [packed_job(*read_script(read_text(path), path.name), path)]
    if not is_item(place):
        return list(map(stored_job, read_jobs(place)))
    from talend_nb.importer.importing import translated

    jobs: dict[str, Job] = {}
    jobs |= {name: Job(document, inputs=jobs) for name, document in translated(Path(place)).items()}
    return [next(iter(jobs.values()))]


def open_job(place: str | Path) -> Job:
    """Like `load`, but takes text with errors."""
    first, *others = open_jobs(place)
    if others:
        names = ", ".join(one.name for one in (first, *others))
        raise JobError(f"{place} has several jobs: {names}", hint=f"Name one, as in {place}:{first.name}")
    return first


def load(place: str | Path) -> Job:
    """The job of `x.tjob`, `x.ipynb`, `x.ipynb:name`, an exported `x.py` or Talend's `x.item`."""
    return open_job(place).readable()
