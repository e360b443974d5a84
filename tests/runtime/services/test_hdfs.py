"""fsspec's client, against a WebHDFS server on loopback."""

import gzip
import os
import shutil
from pathlib import Path

import nbformat
import pyarrow.fs
import pytest
from nbclient import NotebookClient

from notebooks.webhdfs import NameNode
from talend_nb.components.registry import all_components
from tests.runtime.services.support import example, failure, files_holding, free_port
from tests.samples import ORDERS, write_samples
from tests.support import ROOT, errors, job, python, read, rows, write

CLUSTER_FOLDER = os.environ.get("HDFS_TEST_FOLDER")


@pytest.fixture
def node():
    write_samples()
    write("hdfs/data/orders.csv", ORDERS)
    with NameNode("hdfs") as server:
        yield server


def connected(uri, text, options='user="etl"'):
    return f'hdfs = tHDFSConnection(uri="{uri}", {options})\n' + "\n".join(map(str.strip, text.splitlines()))


def held():
    return sorted(path.relative_to("hdfs").as_posix() for path in Path("hdfs").rglob("*") if path.is_file())


def round_trip(uri, folder):
    """Every component, in a folder that it removes again."""
    write("in é#1.csv", "id;name\n1;caf\xe9\n".encode("latin-1"))
    text = f"""
        put = tHDFSPut(connection=hdfs, path="in é#1.csv", destination="{folder}/in/")
        names = tHDFSInput(connection=hdfs, path="{folder}/in", encoding="ISO-8859-1")
        parts = tHDFSOutput(names, connection=hdfs, path="{folder}/parts.csv.gz/")
        log = tHDFSOutput(names, connection=hdfs, path="{folder}/log.csv", append=true)
        again = tHDFSInput(connection=hdfs, path="{folder}/parts.csv.gz")
        more = tHDFSOutput(again, connection=hdfs, path="{folder}/log.csv", append=true)
        files = tHDFSList(connection=hdfs, directory="{folder}", recursive=true, exclude="_*")
        get = tHDFSGet(connection=hdfs, path="${{files.CURRENT_FILEPATH}}", destination="got/")
        clear = tHDFSDelete(connection=hdfs, path="{folder}", folder=true)
        look = tHDFSExist(connection=hdfs, path="{folder}")
        left = tDie(message="it is still there")
        Iterate files -> get
        RunIf look -> left when look.EXISTS
    """
    job(connected(uri, text, "")).run()
    assert sorted(os.listdir("got")) == ["in é#1.csv", "log.csv", "part-00000.csv.gz"]
    assert read("got/log.csv") == "id,name\n1,café\n1,café\n"
    assert gzip.decompress(Path("got/part-00000.csv.gz").read_bytes()).decode() == "id,name\n1,café\n"


def test_every_component_shares_one_connection(node):
    round_trip(node.uri.replace("//", "//etl@"), "/work")
    assert held() == ["data/orders.csv"]
    assert node.seen["connections"] == 1
    assert [name for name in node.seen if name.startswith("user")] == ["user etl"]


def test_through_pyarrow(monkeypatch, tmp_path):
    (tmp_path / "hdfs").mkdir()
    folder = pyarrow.fs.SubTreeFileSystem(str(tmp_path / "hdfs"), pyarrow.fs.LocalFileSystem())
    monkeypatch.setattr(pyarrow.fs, "HadoopFileSystem", lambda **login: folder)
    round_trip("hdfs://127.0.0.1:8020", "/work")


@pytest.mark.skipif(not CLUSTER_FOLDER, reason="HDFS_TEST_FOLDER names no cluster")
def test_a_real_cluster():
    scheme, _, rest = CLUSTER_FOLDER.partition("://")
    server, _, folder = rest.partition("/")
    round_trip(f"{scheme}://{server}", f"/{folder.rstrip('/')}/tjob-{os.urandom(4).hex()}")


@pytest.mark.parametrize("name", [name for name in all_components() if name.startswith("tHDFS")])
def test_the_example_runs(node, name):
    assert example(name).run(params={"namenode": node.uri}).state == "COMPLETED"


def test_a_preview_reads_only_the_start_of_a_large_file(node):
    write("hdfs/large.csv", "id,name\n" + "1,abcdefghijklmnopq\n" * 3_000_000)
    made = job(connected(node.uri, 'rows = tHDFSInput(connection=hdfs, path="/large.csv")'))
    assert len(made.preview("rows", 5)) == 5
    assert node.seen["OPEN"] <= 3


def test_other_formats_use_the_connection(node):
    shutil.copy("orders.parquet", "hdfs/orders.parquet")
    shutil.copy("orders.xlsx", "hdfs/orders.xlsx")
    for line in ('tFileInputParquet(path="${hdfs.URI}/*.parquet")', 'tFileInputExcel(path="${hdfs.URI}/orders.xlsx")'):
        assert len(rows(connected(node.uri, f"orders = {line}"), "orders")) == 4


@pytest.mark.parametrize("target", ["/out/copy.csv", "/out/parts/"])
@pytest.mark.parametrize("op", ["OPEN", "APPEND", "RENAME"])
def test_a_failure_on_the_cluster_fails_the_job_and_changes_nothing(node, op, target):
    """fsspec alone takes a data node's error for rows, and a refused rename for a success."""
    before = [write(f"hdfs/out/{name}", "as it was") for name in ("copy.csv", "parts/part-00000")]
    node.failing.add(op)
    text = connected(node.uri, 'lines = tFileInputFullRow(path="${hdfs.URI}/data/orders.csv")')
    assert "127.0.0.1" in failure(f'{text}\nsave = tHDFSOutput(lines, connection=hdfs, path="{target}")')
    assert held() == ["data/orders.csv", "out/copy.csv", "out/parts/part-00000"]
    assert list(map(read, before)) == ["as it was"] * 2


def test_a_token_reaches_no_message_log_or_export(node):
    node.token = "open/sesame"
    text = 'orders = tHDFSInput(connection=hdfs, path="/data/orders.csv")\nshow = tLogRow(orders)'
    assert "user group information" in failure(connected(node.uri, text, 'token="wrong"'))
    text = connected(node.uri, text, 'token="open/sesame"')
    job(text).export("job.py")
    assert python("job.py", env={**os.environ, "TJOB_HDFS_SECRET": node.token}).stdout.startswith("1|10|")
    node.failing.add("OPEN")
    assert "sesame" not in failure(text)
    assert "sesame" not in str(job(text).check())
    assert files_holding("sesame") == []


def test_mistakes(node):
    def said(text):
        return errors(connected(node.uri, text))

    assert "not on HDFS" in said('look = tHDFSExist(path="/data")')
    assert 'no tHDFSConnection "other"' in said('look = tHDFSExist(connection=other, path="/data")')
    assert "not the address of a name node" in errors('hdfs = tHDFSConnection(uri="namenode:9870")')
    assert "refused" in failure(connected(f"webhdfs://127.0.0.1:{free_port()}", ""))
    assert "is not removed" in failure(connected(node.uri, 'all = tHDFSDelete(connection=hdfs, path="/", folder=true)'))
    unset = connected(node.uri, 'one = tHDFSDelete(connection=hdfs, path="${context.name}/data", folder=true)')
    assert "the path is empty" in failure(f"context:\n    name: varchar\n{unset}")
    over = 'orders = tFileInputDelimited(path="orders.csv")\nsave = tHDFSOutput(orders, connection=hdfs, path="/data/")'
    assert "more than part files in it, such as orders.csv" in failure(connected(node.uri, over))
    assert held() == ["data/orders.csv"]


def test_a_local_folder_of_parts_is_replaced_whole_and_read_back():
    write_samples()
    write("out/orders.jsonl/part-00003.jsonl", "stale")
    text = 'orders = tFileInputParquet(path="orders.parquet")\nsave = tFileOutputJSON(orders, path="out/orders.jsonl/")'
    job(text).run()
    assert (os.listdir("out"), len(os.listdir("out/orders.jsonl"))) == (["orders.jsonl"], 2)
    assert read("out/orders.jsonl/part-00000.jsonl").startswith('{"id":1,')
    assert len(rows('again = tFileInputJSON(path="out/orders.jsonl/")', "again")) == 4


def test_the_notebook_runs():
    shutil.copy(ROOT / "notebooks" / "webhdfs.py", ".")
    book = nbformat.read(ROOT / "notebooks" / "hdfs.ipynb", 4)
    NotebookClient(book, timeout=120, resources={"metadata": {"path": "."}}).execute()
    written = Path("out/cluster/demo/clean/customers.csv").read_text(encoding="utf-8")
    assert written == "id;name;city\n1;Zoé Lefèvre;Orléans\n2;Jürgen Weiß;Köln\n3;Iñigo Peña;A Coruña\n"
    log = read("out/hdfs_log.csv").splitlines()
    assert len(log) == 4
    assert ",opened," in log[1]
    assert log[1].endswith(",42")
    assert "wrote 3 rows" in log[2]


@pytest.mark.parametrize("path", ["ds", "ds/", "ds/*/*"])
def test_partition_folders_give_columns(node, path):
    for name in ("k=1/part-0", "k=2/part-0", "k=2/_SUCCESS", "_temporary/part-0"):
        write(f"hdfs/ds/{name}", "v\n5\n")
    text = connected(node.uri, f'a = tHDFSInput(connection=hdfs, path="/{path}")')
    assert rows(text, "a") == [(5, 1), (5, 2)]
