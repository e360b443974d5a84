import sys
from pathlib import Path

import pytest

from talend_nb import JobError
from talend_nb.compiler.libraries import library_notices
from talend_nb.runtime.engine.plan import Plan, Subjob
from talend_nb.runtime.formats.entries import ReadLdif
from tests.support import job, python, write

FIRST = 'a = tRowGenerator(rows=1):\n    id = n\nsave = tFileOutputDelimited(a, path="first.csv")\n'
ID = ":\n    id: int"


@pytest.mark.parametrize("in_child", [False, True])
@pytest.mark.parametrize(
    ("module", "extra", "text"),
    [
        ("xlwt", "xls", 'b = tRowGenerator():\n    id = n\nc = tFileOutputExcel(b, path="b.xls")'),
        ("pydifact", "edifact", f'b = tFileInputEDIFACT(path="b.edi"){ID}'),
        ("ldif", "ldif", f'b = tFileInputLDIF(path="b.ldif"){ID}'),
        ("javaproperties", "properties", f'b = tFileInputProperties(path="b.properties"){ID}'),
        ("requests", "http", 'b = tFileFetch(url="http://localhost/b")'),
        ("zeep", "soap", f'b = tSOAP(wsdl="b.wsdl", operation="x"){ID}'),
        ("ldap3", "ldap", f'b = tLDAPInput(host="localhost", base="dc=x"){ID}'),
        ("paramiko", "sftp", 'b = tFileCopy(path="first.csv", destination="sftp://localhost/in/")'),
        ("s3fs", "s3", 'b = tFileExist(path="s3://bucket/b")'),
        ("pymysql", "mysql", 'connection d = mysql(database="d")\nb = tDBRow(connection=d):\n    SELECT 1'),
        ("psycopg", "postgres", 'connection d = postgres(database="d")\nb = tDBConnection(connection=d)'),
        ("sqlalchemy", "sqlalchemy", 'connection d = sqlalchemy(url="sqlite://")\nb = tDBConnection(connection=d)'),
    ],
)
def test_a_missing_extra_stops_a_run_before_it_writes(module, extra, text, in_child, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    write("child.tjob", f"{text}\n")
    later = 'b = tRunJob(job="child.tjob")' if in_child else text
    with pytest.raises(JobError, match=f"{module} is not installed") as caught:
        job(f"{FIRST}{later}\nOnSubjobOk a -> b\n").run()
    assert f'pip install "talend_nb[{extra}]"' in caught.value.hint
    assert not Path("first.csv").exists()


def test_listing_the_components_imports_no_extra():
    code = "import sys; from talend_nb.components.registry import all_components; all_components(); print(*sys.modules)"
    loaded = set(python("-c", code, check=True).stdout.split())
    assert not loaded & {"xlwt", "xlutils", "pydifact", "ldif", "javaproperties", "requests", "zeep", "ldap3"}


def test_a_missing_extra_is_a_notice(monkeypatch):
    plan = Plan("j", (Subjob("people", (ReadLdif("people", path="p.ldif", columns=()),)),))
    assert library_notices(plan) == []
    monkeypatch.setitem(sys.modules, "ldif", None)
    [notice] = library_notices(plan)
    assert str(notice) == 'people: ldif is not installed. Install it with: pip install "talend_nb[ldif]"'
