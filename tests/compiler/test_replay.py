"""Previews and inferred types that depend on the earlier part of a job."""

from pathlib import Path

import pytest

from talend_nb import JobError
from tests.samples import write_samples
from tests.support import errors, job, read, rows, write

LOOP = """
    files = tFileList(directory="in", mask="*.csv")
    part = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")
    named = tMap(part):
        output out:
            part.*
            file = files.CURRENT_FILE
    save = tFileOutputDelimited(named, path="all.csv", append=true)
    again = tFileInputDelimited(path="./all.csv")
    copy = tFileOutputDelimited(again, path="copy.csv")
    Iterate files -> part
    OnSubjobOk files -> again
"""


def test_a_loop_shows_its_first_round_and_a_written_file_has_its_writers_columns():
    write("in/b.csv", "n\n3\n")
    write("in/a.csv", "n\n1\n2\n")
    assert rows(LOOP, "named") == [(1, "a.csv"), (2, "a.csv")]
    assert errors(LOOP) == ""
    with pytest.raises(JobError, match="save needs a run"):
        rows(LOOP, "again")
    assert sorted(path.name for path in Path().iterdir()) == ["in"]
    job(LOOP).run()
    assert read("copy.csv") == "n,file\n1,a.csv\n2,a.csv\n3,b.csv\n"
    assert len(rows(LOOP, "again")) == 3


def test_an_empty_folder_is_no_failure_of_a_run():
    Path("in").mkdir()
    text = (
        'files = tFileList(directory="in")\n'
        'part = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")\nIterate files -> part'
    )
    assert "nothing to iterate over" in errors(text)
    assert job(text).run().state == "COMPLETED"


def test_loaded_values_conditions_and_counts_are_replayed_without_side_effects():
    write_samples()
    write("job.cfg", "# where\nfile = customers.csv\n")
    text = """
        context:
            file = "absent.csv"
        before = tPrejob()
        load = tContextLoad(path="job.cfg")
        OnComponentOk before -> load
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="out/x.csv")
        clear = tFileDelete(path="job.cfg")
        many = tSetGlobalVar():
            size = 'many'
        few = tSetGlobalVar():
            size = 'few'
        broken = tLogRow(nowhere)
        people = tFileInputDelimited(path="${context.file}")
        last = tMap(people):
            output out:
                text = name || ' ' || global.size || ' ' || save.NB_LINE
        RunIf orders -> many when orders.NB_LINE > 3
        RunIf orders -> few when orders.NB_LINE <= 3
    """
    assert rows(text, "last")[0] == ("Ada many 4",)
    assert (Path("job.cfg").exists(), Path("out").exists()) == (True, False)


def test_a_command_is_never_run_unasked():
    text = """
        shell = tSystem(command="touch ran")
        said = tFixedFlowInput():
            text = shell.OUTPUT
        OnSubjobOk shell -> said
    """
    with pytest.raises(JobError, match="shell needs a run"):
        rows(text, "said")
    assert not Path("ran").exists()


def test_a_run_infers_columns_when_the_file_has_come():
    write_samples()
    text = """
        fetch = tFileCopy(path="customers.csv", destination="in")
        people = tFileInputDelimited(path="in/customers.csv")
        save = tFileOutputDelimited(people, path="out.csv")
        OnSubjobOk fetch -> people
    """
    job(text).run()
    assert read("out.csv") == read("customers.csv")


def test_guards_and_handlers_see_a_missing_file():
    reader = 'people = tFileInputDelimited(path="absent.csv")\n'
    guard = 'look = tFileExist(path="absent.csv")\nRunIf look -> people when look.EXISTS'
    assert job(reader + guard).run().state == "COMPLETED"
    with pytest.raises(JobError, match="oh: the file absent.csv does not exist") as failure:
        job(reader + 'stop = tDie(message="oh: ${people.ERROR_MESSAGE}", code=9)\nOnSubjobError people -> stop').run()
    assert failure.value.run.exit_code == 9


def test_paths_that_would_not_travel_are_noticed():
    write("Data/Orders.csv", "a\n1\n")
    paths = ["data/orders.csv", "Data\\Orders.csv", "C:/x.csv", "out/a:b.csv", "Data/Orders.csv", "../x.csv"]
    notices = job("\n".join(f'n{n} = tFileExist(path="{path}")' for n, path in enumerate(paths))).notices()
    assert [notice.node for notice in notices] == ["n0", "n1", "n2", "n3"]
    assert str(Path("Data/Orders.csv")) in notices[0].text


def test_the_example_of_a_whole_job_runs(capsys):
    write_samples()
    text = """
        context:
            data_dir = "data"
            min_amount: decimal(10,2) = 100
        orders = tFileInputDelimited(path="${context.data_dir}/orders.csv")
        customers = tFileInputDelimited(path="${context.data_dir}/customers.csv")
        enrich = tMap(orders):
            lookup customers(join="inner", match="last"):
                id = orders.customer_id
            var:
                net = orders.amount * (1 - orders.discount)
            output big:
                where Var.net >= context.min_amount
                name = upper(trim(customers.name))
                net: decimal(12,2) = Var.net
            output unknown(catch="lookup"):
                orders.id
        totals = tAggregateRow(enrich.big):
            by name
            total = sum(net)
        save = tFileOutputDelimited(totals, path="out/totals.csv", separator=";")
        lost = tLogRow(enrich.unknown)
        done = tWarn(message="saved ${save.NB_LINE} customers")
        OnSubjobOk orders -> done
    """
    assert job(text).run().messages[-1].text == "saved 1 customers"
    assert (read("out/totals.csv"), capsys.readouterr().out) == ("name;total\nADA;108.00\n", "3\n")


def test_a_loop_over_a_file_that_comes_late():
    write_samples()
    text = """
        fetch = tFileCopy(path="customers.csv", destination="in")
        people = tFileInputDelimited(path="in/customers.csv")
        each = tFlowToIterate(people)
        tell = tWarn(message="${each.name} ${fetch.ERROR_MESSAGE}")
        OnSubjobOk fetch -> people
        Iterate each -> tell
    """
    assert [message.text for message in job(text).run().messages] == ["Ada null", "Blaise null", "Carl null"]


def test_only_a_reader_of_the_same_format_takes_the_writers_columns():
    write_samples()
    text = """
        orders = tFileInputDelimited(path="orders.csv")
        people = tFileInputDelimited(path="customers.csv")
        book = tFileOutputExcel(orders as First, people as Second, path="book.xlsx")
        save = tFileOutputDelimited(people, path="people.csv")
        sheet = tFileInputExcel(path="book.xlsx", sheet="Second")
        copy = tFileOutputDelimited(sheet, path="copy.csv")
        lines = tFileInputFullRow(path="people.csv")
    """
    assert job(text).run().counts["lines"] == 4
    assert read("copy.csv") == read("customers.csv")
    assert rows(text, "lines")[1] == ("10,Ada,uk",)
