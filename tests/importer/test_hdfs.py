"""Imported HDFS components, against a WebHDFS server on loopback."""

import gzip
import os
from pathlib import Path

import pytest

from notebooks.webhdfs import NameNode
from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.support import read, write

TEXT = {"TYPEFILE": "TEXT", "ROWSEPARATOR": q("\n"), "FIELDSEPARATOR": q(";")}


@pytest.fixture
def server():
    write("hdfs/data/part-0", 'id;name\n1;"Zoé"\n2;\n'.encode("latin-1"))
    with NameNode("hdfs") as server:
        yield server


@pytest.fixture
def login(server):
    return {"FS_DEFAULT_NAME": q(server.uri), "USERNAME": q("etl"), "USE_DATANODE_HOSTNAME": True}


def reading(item, **login):
    latin = {"CUSTOM_ENCODING": True, "ENCODING": q("ISO-8859-1")}
    return item.add("tHDFSInput", "id:Integer name", FILENAME=q("/data"), HEADER=1, **latin, **TEXT, **login)


def test_components_share_a_connection(server, login, capsys):
    item = Item()
    item.context(folder="clean")
    name = item.add("tHDFSConnection", after=item.add("tPrejob"), by="COMPONENT_OK", **login)
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": name}
    source = reading(item, **shared)
    packed = {"COMPRESS": True, "COMPRESSION": "GZIP", "FILE_ACTION": "CREATE", "INCLUDEHEADER": True}
    item.add("tHDFSOutput", after=source, FILENAME='context.folder + "/all.gz"', **packed, **TEXT, **shared)
    files = item.add("tHDFSList", "", source, "SUBJOB_OK", DIRECTORY=q("/data"), **shared)
    item.add(
        "tHDFSDelete", "", files, "ITERATE", PATH='(String)globalMap.get("tHDFSList_1_CURRENT_FILEPATH")', **shared
    )
    look = item.add("tHDFSExist", "", files, "SUBJOB_OK", HDFSDIR=q("/data"), FILENAME=q("part-0"), **shared)
    item.say('globalMap.get("tHDFSExist_1_EXISTS")', look)
    assert item.blockers() == []
    assert not server.seen
    item.run()
    assert gzip.decompress(Path("hdfs/user/etl/clean/all.gz").read_bytes()).decode() == 'id;name\n1;"Zoé"\n2;\n'
    assert capsys.readouterr().out == "false\n"
    with pytest.raises(JobError, match="already exists"):
        item.run()


def test_components_with_logins_of_their_own_keep_their_order(server, login, capsys):
    write("local/a.csv", "a"), write("local/b.txt", "b")
    item = Item()
    copying = {"FILE_ACTION": "OVERWRITE", "DIE_ON_ERROR": True, "REMOTEDIR": q("/out"), **login}
    get = item.add("tHDFSGet", LOCALDIR=q("got"), FILES=[{"FILEMASK": q("*"), "NEWNAME": q("")}], **copying)
    put = item.add("tHDFSPut", LOCALDIR=q("local"), FILES=[{"FILEMASK": q("*.csv"), "NEWNAME": q("c")}], **copying)
    source = reading(item, **login)
    item.add("tHDFSOutput", after=source, FILENAME=q("/out/c"), FILE_ACTION="APPEND", **TEXT, **login)
    item.link(put, source, "SUBJOB_OK")
    item.link(source, get, "SUBJOB_OK")
    item.say('globalMap.get("tHDFSPut_1_NB_FILE")', get, "COMPONENT_OK")
    assert item.blockers() == []
    assert not server.seen
    item.run()
    assert (os.listdir("got"), read("got/c")) == (["c"], 'a1;"Zoé"\n2;\n')
    assert capsys.readouterr().out == "1\n"


@pytest.mark.parametrize(
    "settings", [{"TYPEFILE": "SEQUENCE"}, {"COMPRESS": True, "COMPRESSION": "BZIP2"}, {"USE_KEYTAB": True}]
)
def test_what_has_no_twin_keeps_the_job_from_ready(settings):
    item = Item()
    own = {"FS_DEFAULT_NAME": q("hdfs://127.0.0.1:8020"), "FILENAME": q("/a")}
    item.add("tHDFSOutput", after=item.rows("a", "1"), **own, **TEXT | settings)
    assert next(iter(settings)) in " ".join(item.blockers())
