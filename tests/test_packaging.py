"""Installed outside the checkout, the package runs a job and an exported script."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import ROOT, missing, read, write


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_of_the_project():
    shutil.copytree(ROOT / "talend_nb", "project/talend_nb", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "project")
    return Path("project").absolute()


def wheel():
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", copy_of_the_project())
    return next(Path("dist").glob("*.whl"))


def git_url():
    if not shutil.which("git"):
        missing("git")
    project = copy_of_the_project()
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "x"],
    ):
        run("git", *words, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_an_installed_copy_works(origin):
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python, tjob = Path("env/bin/python").absolute(), Path("env/bin/tjob").absolute()
    site = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    # The libraries are borrowed, to need no network. A borrowed folder's own .pth files, and so the checkout, are not.
    write(site / "borrowed.pth", sysconfig.get_path("purelib"))
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", origin())
    assert run(python, "-c", "import talend_nb; print(talend_nb.__file__)").startswith(str(site))
    shipped = {path.relative_to(site) for path in site.glob("talend_nb/**/*.*") if "__pycache__" not in path.parts}
    assert shipped == {
        path.relative_to(ROOT) for path in ROOT.glob("talend_nb/**/*.*") if "__pycache__" not in path.parts
    }
    write("j.tjob", 'a = tFixedFlowInput():\n  n = 6 * 7\nb = tFileOutputDelimited(a, path="b.csv", append=true)')
    run(tjob, "run", "j.tjob")
    run(tjob, "export", "j.tjob", "j.py")
    run(python, "j.py")
    assert read("b.csv") == "n\n42\n42\n"
