"""What each release stored opens whole. Each archive is a working directory as a failed run of that release left it."""

import shutil
from pathlib import Path

import pytest

from talend_nb import load, runs
from tests.support import read


@pytest.mark.parametrize("archive", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.stem)
def test_its_checkpoint_resumes_and_its_log_goes_on(archive):
    shutil.unpack_archive(archive)
    run = load("daily.tjob").run(resume=True, params={"fail": False})
    assert "2 rows at 1.50" in [message.text for message in run.messages]
    assert read("all.csv") == "n,day\n1,2024-02-29\n2,2024-03-01\n2,2024-02-29\n4,2024-03-01\n"
    log = runs("SELECT processing_state, rows_affected, exit_code FROM job_log ORDER BY exit_code DESC")
    assert log.values.tolist() == [["FAILED", 2, 4], ["COMPLETED", 2, 0]]
