"""The most usual jobs beside the visual tools Duckle and Flowfile, each run headless from its saved graph.

Each is installed in an environment of its own, which is kept in the temporary folder. Neither starts a server, and
Flowfile's telemetry is off. They do not promise the order of rows, so outputs are compared in any order.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Contender, flags, scratch_folder
from jobs import ROUTE, SORT, TOTALS, time_case, write_trips

VERSIONS = {"duckle": "0.7.4", "flowfile": "0.23.3"}
DUCKLE = """
import duckle
graph = duckle.Pipeline('job')
def node(component, *inputs, kind='transform', **settings):
    graph._add(kind, component, settings, connect=False)
    for source, handle in zip(inputs, ('main', 'lookup')):
        graph._edges.append({'id': f'e{len(graph._edges)}', 'source': source, 'target': graph._last,
            'sourceHandle': 'main', 'targetHandle': handle, 'data': {'connectionType': handle}})
    return graph._last
def read(path, **options):
    return node('src.csv', kind='source', path=path, hasHeader=True, **options)
def query(rows, select, rest=''):
    return node('code.sql', rows, sql=f'SELECT {select} FROM input {rest}')
def save(**outputs):
    for name, rows in outputs.items():
        node('snk.csv', rows, kind='sink', path=f'out/{name}.csv', writeHeader=True)
    graph.save('job.json')
trips = read('trips.csv')
"""
FLOWFILE = """
import os
import flowfile as ff
c = ff.col
graph = ff.create_flow_graph()
def read(path):
    return ff.read_csv(os.path.abspath(path), flow_graph=graph)
def save(**outputs):
    for name, rows in outputs.items():
        last = rows.write_csv(os.path.abspath(f'out/{name}.csv'))
    last.flow_graph.save_flow(os.path.abspath('job.yaml'))
trips = read('trips.csv').with_columns(c('fare').cast(ff.Decimal(8, 2)))
"""
CASES = {
    "A lookup, and three routed outputs": (
        ROUTE,
        """
rows = node('xf.join', trips, read('drivers.csv'), leftKey='driver', rightKey='driver', joinType='left')
far = 'id, upper(city) AS city, day, fare::decimal(8,2) * km AS total, remark'
save(far=query(rows, far, 'WHERE city IS NOT NULL AND km >= 100'),
    near=query(rows, 'id, remark', 'WHERE city IS NOT NULL AND km < 100'), lost=query(rows, 'id', 'WHERE city IS NULL'))
""",
        """
rows = trips.join(read('drivers.csv'), on='driver', how='left')
known = rows.filter(c('city').is_not_null())
far = known.filter(c('km') >= 100).with_columns(
    c('city').str.to_uppercase(), (c('fare') * c('km')).alias('total'))
save(far=far.select('id', 'city', 'day', 'total', 'remark'), near=known.filter(c('km') < 100).select('id', 'remark'),
    lost=rows.filter(c('city').is_null()).select('id'))
""",
    ),
    "A sort": (
        SORT,
        """
spelt = "* REPLACE (strftime(day, '%d.%m.%Y') AS day, fare::decimal(8,2) AS fare)"
order = [{'column': 'km', 'direction': 'desc'}, {'column': 'fare', 'direction': 'asc'}]
save(s=node('xf.sort', query(trips, spelt), orderBy=order))
""",
        "save(s=trips.sort(['km', 'fare'], descending=[True, False]).with_columns(c('day').dt.strftime('%d.%m.%Y')))",
    ),
    "An aggregate": (
        TOTALS,
        "save(a=query(trips, 'driver, sum(fare::decimal(8,2)) AS fare', 'GROUP BY driver'))",
        "save(a=trips.group_by('driver').agg(c('fare').sum()))",
    ),
}


def any_order(path: Path) -> object:
    """And whatever is quoted, since Flowfile quotes every field."""
    with path.open("rb") as file:
        return sum(hash(line.replace(b'"', b"")) for line in file)


def installed(tool: str) -> Path:
    """The folder of its commands."""
    home = Path(tempfile.gettempdir(), f"tjob-benchmarks-{os.getuid()}", f"{tool}-{VERSIONS[tool]}")
    if not (home / "bin" / tool).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", f"{tool}=={VERSIONS[tool]}"], check=True)
    return home / "bin"


def tools(duckle: str, flowfile: str) -> dict[str, Contender]:
    quiet = ["env", f"HOME={Path.cwd()}", "FLOWFILE_TELEMETRY=0", "FLOWFILE_OFFLOAD_TO_WORKER=0"]
    quiet.append("LITELLM_LOCAL_MODEL_COST_MAP=True")  # or a library of Flowfile's fetches a price list
    Path("out").mkdir(exist_ok=True)
    for tool, code in (("duckle", DUCKLE + duckle), ("flowfile", FLOWFILE + flowfile)):
        drawn = subprocess.run([*quiet, installed(tool) / "python", "-c", code], capture_output=True, text=True)
        if drawn.returncode:
            sys.exit(drawn.stderr)
    return {
        "Duckle": [*quiet, str(installed("duckle") / "duckle"), "--pipeline", "job.json"],
        "Flowfile": [*quiet, str(installed("flowfile") / "flowfile"), "run", "flow", "job.yaml"],
    }


def main() -> None:
    given = flags(__doc__, rows=5_000_000)
    with scratch_folder():
        write_trips(given.rows)
        for name, (case, *graphs) in CASES.items():
            if given.only in name:
                title = f"{name}, {given.rows:,} rows"
                time_case(title, replace(case, pandas=None), given.rounds, partial(tools, *graphs), any_order)


if __name__ == "__main__":
    main()
