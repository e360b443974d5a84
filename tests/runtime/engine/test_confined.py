"""A value from a row does not lead a path out of the folder that the job's text names."""

from pathlib import Path

import pytest

from talend_nb import JobError
from tests.support import job, python, write

JAVA = ', expressions="java"'


def looping(component, value):
    write("in/a.csv", "n\n1\n")
    write("out/sub/kept", "")
    value = value.replace("HERE", Path.cwd().as_posix())
    return job(
        f'context:\n    here = "{Path.cwd().as_posix()}"\n    up = "in/.."\n'
        f"row = tFixedFlowInput():\n    name = '{value}'\n    dot = '.'\n"
        f'each = tFlowToIterate(row)\nrows = tFileInputDelimited(path="in/a.csv")\n'
        f"work = {component}\nIterate each -> work\n"
    )


def saving(path, value):
    return looping(f"tFileOutputDelimited(rows, path={path})", value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ('"out/${row.name}.csv"', "../x"),
        ('"out/${row.name}.csv"', "sub/../../x"),
        ('"out/${row.name}.csv"', "/../x"),
        ('"out/${row.name}.csv"', "..\\x"),
        ('"out/${row.name}/x.csv"', ".."),
        ('"out/${row.name}${row.dot}/x.csv"', "."),
        ('"out/new_${row.name}.csv"', "/../../x"),
        ('"out/${row.dot}/sub/${row.name}.csv"', "../x"),
        ('"${context.up}/out/${row.name}.csv"', "../x"),
        ('"${row.name}.csv"', "HERE/x"),
        ('"${row.name}/x.csv"', "in/../.."),
        ('"local://${context.here}/out/${row.name}.csv"', "../x"),
        ("`'out/' || row.name || '.csv'`", "../x"),
        ("`format('out/{}.csv', lower(row.name))`", "../X"),
        ("`'out/' || replace(row.name, '_', '/')`", ".._x.csv"),
        ('`"out/" + row.name.trim() + ".csv"`' + JAVA, " ../x"),
    ],
)
def test_refused(path, value):
    with pytest.raises(JobError, match="would lead the path out of"):
        saving(path, value).run()
    assert not list(Path().rglob("x.csv"))


@pytest.mark.parametrize(
    ("path", "value", "written"),
    [
        ('"out/${row.name}.csv"', "a..b", "out/a..b.csv"),
        ('"out/${row.name}.csv"', "2024/x", "out/2024/x.csv"),
        ('"out/${row.name}.csv"', "sub/../x", "out/x.csv"),
        ('"out/${row.name}.csv"', "/x", "out/x.csv"),
        ('"${context.up}/out/${row.name}.csv"', "a/x", "out/a/x.csv"),
        ('"out/${row.name}/../../x.csv"', "sub/", "x.csv"),
        ('"${row.name}"', "out/../x.csv", "x.csv"),
        ("`row.name`", "HERE/x.csv", "x.csv"),
        ('"${row.name}/x.csv"', "HERE/out", "out/x.csv"),
        ('"${row.name}.bak"', "HERE/in/a.csv", "in/a.csv.bak"),
        ("`context.here || '/out/' || parse_filename(row.name)`", "../../x.csv", "out/x.csv"),
        ('`row.name + ".csv"`' + JAVA, "HERE/x", "x.csv"),
    ],
)
def test_allowed(path, value, written):
    saving(path, value).run()
    assert Path(written).is_file()


@pytest.mark.parametrize(
    ("component", "value"),
    [
        ('tFileInputDelimited(path="out/${row.name}"):\n    n: int', "../in/a.csv"),
        ('tFileDelete(path="out/${row.name}")', "../in/a.csv"),
        ('tFileDelete(path="out", mask="${row.name}")', "../in/*"),
        ('tFileList(directory="out/${row.name}")', "../in"),
        ('tFileCopy(path="in/a.csv", destination="out", rename="${row.name}", move=true)', "../x"),
        ('tFileCopy(path="in/a.csv", destination="out", rename=`row.name`, move=true)', "HERE/x"),
        ('tCreateTemporaryFile(directory="out", prefix="${row.name}")', "../x"),
    ],
)
def test_other_components(component, value):
    with pytest.raises(JobError, match="would lead the path out of"):
        looping(component, value).run()
    assert Path("in/a.csv").exists()


def test_a_listed_file_may_start_a_path():
    write("in/a.csv", "")
    job("""
        files = tFileList(directory="in")
        away = tFileCopy(path="${files.CURRENT_FILEPATH}", move=true,
            destination="${files.CURRENT_FILEDIRECTORY}/../done")
        mark = tFileTouch(path="${files.CURRENT_FILEPATH}.ok")
        Iterate files -> away
        OnSubjobOk away -> mark
    """).run()
    assert Path("in/a.csv.ok").exists()
    assert Path("done/a.csv").exists()


@pytest.mark.parametrize("path", ['"out/${global.name}"', "`'out/' || global.name`"])
def test_an_exported_script(path):
    text = f"set = tSetGlobalVar():\n    name = '../x'\nmark = tFileTouch(path={path})\nOnSubjobOk set -> mark"
    assert 'global.name is "../x", which would lead the path out of out/' in python(job(text).export("j.py")).stderr
