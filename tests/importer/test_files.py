"""Imported components that copy, pack and look at files, or read them by the line or whole."""

import gzip
import hashlib
import os
import zipfile
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.importer.test_control import printed
from tests.support import read, write


def run(type, **settings):
    item = Item()
    item.add(type, **settings)
    return item.run()


def saved(type, schema, **settings):
    item = Item()
    item.save(item.add(type, schema, **settings))
    item.run()
    return read("out.csv")


def key(type, name, capsys, **settings):
    """What a component leaves in the globalMap."""
    item = Item()
    item.say(f'globalMap.get("{type}_1_{name}")', item.add(type, **settings))
    [value] = printed(item, capsys)
    return value


def files_in(folder):
    return {path.relative_to(folder).as_posix(): read(path) for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("settings", "there", "left"),
    [
        ({"REPLACE_FILE": True}, {"a.txt": "new"}, True),
        ({"REPLACE_FILE": False}, {"a.txt": "old"}, True),
        ({"REMOVE_FILE": True, "RENAME": True, "DESTINATION_RENAME": q("b")}, {"a.txt": "old", "b": "new"}, False),
    ],
)
def test_a_file_is_copied_or_moved_into_a_folder(settings, there, left):
    write("a.txt", "new")
    write("to/a.txt", "old")
    run("tFileCopy", FILENAME=q("a.txt"), DESTINATION=q("to"), CREATE_DIRECTORY=True, **settings)
    assert (files_in("to"), Path("a.txt").exists()) == (there, left)


def test_a_destination_is_a_folder_even_if_its_name_has_a_dot():
    write("a.txt", "a")
    run("tFileCopy", FILENAME=q("a.txt"), DESTINATION=q("release.old"), CREATE_DIRECTORY=True)
    assert files_in("release.old") == {"a.txt": "a"}


def test_what_a_folder_holds_is_copied():
    write("from/a.txt", "a")
    write("from/sub/b.txt", "b")
    run("tFileCopy", ENABLE_COPY_DIRECTORY=True, SOURCE_DERECTORY=q("from"), DESTINATION=q("to"), REPLACE_FILE=True)
    assert files_in("to") == files_in("from") == {"a.txt": "a", "sub/b.txt": "b"}


def test_a_file_exists_once_it_has_been_touched(capsys):
    assert key("tFileExist", "EXISTS", capsys, FILE_NAME=q("flags/done")) == "false"
    run("tFileTouch", FILENAME=q("flags/done"), CREATEDIR=True)
    assert key("tFileExist", "EXISTS", capsys, FILE_NAME=q("flags/done")) == "true"
    assert files_in("flags") == {"done": ""}


@pytest.mark.parametrize(("ignores", "count"), [(False, "3"), (True, "2")])
def test_lines_are_counted(ignores, count, capsys):
    write("in.txt", "a\n\nb\n")
    settings = {"FILENAME": q("in.txt"), "ROWSEPARATOR": q("\n"), "IGNORE_EMPTY_ROW": ignores}
    assert key("tFileRowCount", "COUNT", capsys, **settings) == count


def test_a_files_properties_are_a_row():
    os.utime(path := write("in/a.txt", "hello"), (0, 1_700_000_000))
    schema = "abs_path basename size:Long mtime:Long md5"
    row = saved("tFileProperties", schema, FILENAME=q("in/a.txt"), MD5=True)
    assert row == f"{Path(path).resolve()};a.txt;5;1700000000000;{hashlib.md5(b'hello').hexdigest()}\n"


@pytest.mark.parametrize("removed", [True, False])
def test_a_temporary_file_is_removed_at_the_end_if_that_is_ticked(removed, capsys):
    Path("scratch").mkdir()
    settings = {"USE_DEFAULT_DIR": False, "DIRECTORY": q("scratch"), "TEMPLATE": q("load_XXXX"), "SUFFIX": q("dat")}
    path = Path(key("tCreateTemporaryFile", "FILEPATH", capsys, REMOVE=removed, **settings))
    assert path.match("scratch/load_*.dat")
    assert path.exists() is not removed


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"SUB_DIRECTROY": True}, ["a.csv", "b.txt", "sub/c.csv"]),
        ({"ALL_FILES": False, "MASK": [{"FILEMASK": q("*.csv")}]}, ["a.csv"]),
    ],
)
def test_a_folder_is_zipped(settings, names):
    for name in ("a.csv", "b.txt", "sub/c.csv"):
        write(f"in/{name}", name)
    run("tFileArchive", SOURCE=q("in"), TARGET=q("all.zip"), ARCHIVE_FORMAT="zip", **settings)
    with zipfile.ZipFile("all.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == {name: name for name in names}


def test_a_file_is_gzipped():
    write("a.csv", "a")
    run("tFileArchive", SOURCE_FILE=q("a.csv"), TARGET=q("a.csv.gz"), ARCHIVE_FORMAT="gzip")
    assert gzip.decompress(Path("a.csv.gz").read_bytes()) == b"a"


def test_an_archive_is_unpacked_with_its_folders():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("sub/a.txt", "a")
    run("tFileUnarchive", ZIPFILE=q("all.zip"), DIRECTORY=q("to"), EXTRACTPATH=True, INTEGRITY=True)
    assert files_in("to") == {"sub/a.txt": "a"}


def test_full_rows_are_not_cut_into_fields():
    write("in.txt", 'head\n"a;b\n\né\nfoot\n'.encode("latin-1"))
    settings = {"ROWSEPARATOR": q("\n"), "HEADER": 1, "FOOTER": 1, "REMOVE_EMPTY_ROW": True}
    item = Item()
    item.save(item.add("tFileInputFullRow", "text", FILENAME=q("in.txt"), **settings), ENCODING=q("UTF-8"))
    item.run()
    assert read("out.csv") == '"a;b\né\n'


def test_a_whole_file_is_one_value():
    write("in.txt", "a\n\nb")
    assert saved("tFileInputRaw", "content", FILENAME=q("in.txt"), AS_STRING=True) == "a\n\nb\n"
    with pytest.raises(JobError, match="none.txt"):
        saved("tFileInputRaw", "content", FILENAME=q("none.txt"), AS_STRING=True, DIE_ON_ERROR=True)


def test_properties_are_read_as_java_reads_them():
    write("in.properties", "# note\nhost = a\\u0062c\nlong: one \\\n   two\n")
    settings = {"FILENAME": q("in.properties"), "FILE_FORMAT": "PROPERTIES_FORMAT"}
    assert saved("tFileInputProperties", "key value", **settings) == "host;abc\nlong;one two\n"
