"""Date patterns never cut a value, and a job's time zone is its own."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.support import TINY, errors, job, python, read, tjob, write

READ = 'src = tFileInputDelimited(path="in.csv")'
SAVE = '\nout = tFileOutputDelimited(last, path="out.csv")'
INSTANTS = ["2024-01-15 09:00 +0200", "2024-06-03 09:00 +0200", "2024-10-27 02:30 +0200", "2024-10-27 02:30 +0100"]


@pytest.mark.parametrize(
    ("declared", "fix"),
    [
        ('date "dd/mm/yyyy"', "MM"),
        ('timestamp "yyyy-mm-dd HH:mm"', "MM"),
        ('timestamp "yyyy-MM-dd HH:MM"', "mm"),
        ('time "HH:MM"', "mm"),
        ('date "dd/MM/yyyy HH:mm"', "timestamp"),
        ('time "dd/MM/yyyy HH:mm"', "timestamp"),
        ('timestamp "dd/MM/yyyy hh:mm"', "HH"),
    ],
)
def test_a_pattern_that_would_lose_something_is_refused(declared, fix):
    text = f"{READ}:\n  d: {declared}"
    assert fix in errors(text).splitlines()[-1]
    assert errors(f'job(expressions="java")\n{text}') == ""


@pytest.mark.parametrize(
    "step",
    [
        "last = tUnite(src, b)",
        'j = tJoin(src, b):\n  k = src.k\nlast = tUnpivot(j, keep=["k"])',
        "last = tSQL(src, b):\n  FROM src UNION ALL FROM b",
        "last = tSQL(src):\n  SELECT t + INTERVAL 59 SECOND AS t FROM src",
        "k = tHashOutput(src)\nk2 = tHashOutput(b, link=k)\nlast = tHashInput(source=k)",
    ],
)
def test_a_pattern_that_travels_cuts_no_seconds(step):
    write("in.csv", "k,t\na,25/03/2024 10:30\n")
    write("b.csv", "k,t\na,2024-03-26 11:45:59\n")
    job(f'{READ}\nb = tFileInputDelimited(path="b.csv")\n{step}{SAVE}').run()
    assert read("out.csv").endswith(":59\n")


def test_centuries_survive_and_a_pattern_that_cuts_nothing_stays():
    write("in.csv", "d\n25/03/24\n")
    write("b.csv", "d\n25/03/1924\n")
    both = f'{READ}:\n  d: date "dd/MM/yy"\nb = tFileInputDelimited(path="b.csv")\n'
    job(f"{both}last = tUnite(src, b){SAVE}").run()
    assert read("out.csv") == "d\n2024-03-25\n1924-03-25\n"
    job(f"{both}u = tUnite(b, src)\nlast = tSQL(u):\n  SELECT * FROM u WHERE true{SAVE}").run()
    assert read("out.csv") == "d\n25/03/1924\n25/03/2024\n"


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Lima", "Australia/Lord_Howe"])
def test_a_time_with_an_offset_is_written_as_the_same_instant(zone):
    write("in.csv", "t\n" + "\n".join(INSTANTS))
    write("j.tjob", READ.replace("src", "last") + ':\n  t: timestamp "yyyy-MM-dd HH:mm Z"' + SAVE)
    assert tjob("run", "j.tjob", env=os.environ | {"TZ": zone}).returncode == 0
    instants = [
        [datetime.strptime(t, "%Y-%m-%d %H:%M %z") for t in ts] for ts in (INSTANTS, read("out.csv").split("\n")[1:-1])
    ]
    assert instants[0] == instants[1]


def month_in(zone):
    return (
        f'job(timezone="{zone}")\n{READ}:\n  t: timestamptz\n'
        "last = tMap(src):\n  output o:\n    m = month(t)\n    local = t::timestamp::varchar\n"
    )


def test_jobs_in_one_process_each_have_their_own_zone():
    write("in.csv", "t\n" + "2024-06-30 23:30:00+00\n" * 20)
    zones = ["Europe/Berlin", "America/Lima"] * 3
    with ThreadPoolExecutor(3) as pool:
        found = list(
            pool.map(lambda zone: set(job(month_in(zone)).df("last", settings=TINY).itertuples(index=False)), zones)
        )
    assert found == [{(7, "2024-07-01 01:30:00")}, {(6, "2024-06-30 18:30:00")}] * 3


def test_java_and_children_follow_the_zone(capsys):
    write("child.tjob", 'job(expressions="java")\nj = tJava():\n  System.out.println(new Date(1719790200000L));')
    job('job(timezone="Europe/Berlin")\nc = tRunJob(job="child.tjob")').run()
    assert capsys.readouterr().out == "Mon Jul 01 01:30:00 CEST 2024\n"


def test_an_export_fixes_the_zone_and_a_check_gives_the_line():
    write("in.csv", "t\n2024-06-30 23:30:00+00\n")
    write("j.tjob", month_in("").partition("\n")[2] + SAVE)
    here = os.environ | {"TZ": "Europe/Berlin"}
    checked = tjob("check", "j.tjob", env=here)
    assert 'job(timezone="Europe/Berlin")' in checked.stdout + checked.stderr
    tjob("export", "j.tjob", "j.py", env=here)
    python("j.py", env=os.environ | {"TZ": "America/Lima"})
    assert read("out.csv") == "m,local\n7,2024-07-01 01:30:00\n"
    assert not job(month_in("UTC")).notices()
    assert not job(READ + ":\n  t: varchar").notices()


@pytest.mark.parametrize(
    ("zone", "hint"), [("Berlin", "Europe/Berlin"), ("Europe/Berlim", "Berlin"), ("BST", "region")]
)
def test_a_zone_is_named_in_full(zone, hint):
    assert hint in errors(month_in(zone)).splitlines()[-1]
