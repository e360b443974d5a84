"""Packs a Plan with the runtime, as one file that Python runs."""

from __future__ import annotations

import py_compile
import zipfile
from collections.abc import Iterator
from importlib.metadata import files
from pathlib import Path

import filelock

import talend_nb
from talend_nb.compiler.plan_source import plan_source
from talend_nb.runtime.durability.commit import replacing
from talend_nb.runtime.engine.plan import Plan
from talend_nb.runtime.system import temporary


def bundle(head: str, plan: Plan, target: Path) -> None:
    with replacing(target) as file, temporary.folder() as folder:
        file.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(file, "w") as archive:
            _add(archive, "__main__.py", (head + plan_source(plan)).encode())
            for name, path in _contents():
                _add(archive, name, path.read_bytes())
                if path.suffix == ".py":  # nothing is cached for a zip file; another Python version takes the source
                    compiled = Path(folder, "module.pyc")
                    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
                    py_compile.compile(str(path), str(compiled), name, doraise=True, invalidation_mode=mode)
                    _add(archive, f"{name}c", compiled.read_bytes())
    target.chmod(target.stat().st_mode | 0o100)


def _contents() -> Iterator[tuple[str, Path]]:
    ours, theirs = Path(talend_nb.__file__).parent, Path(filelock.__file__).parent
    own = [ours / "__init__.py", ours / "errors.py", ours / "secrets.py", *(ours / "runtime").rglob("*")]
    for package, paths in ((ours, own), (theirs, list(theirs.rglob("*")))):
        for path in sorted(paths):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(package.parent).as_posix(), path
    for listed in files("filelock") or ():
        if listed.name.startswith("LICENSE"):
            yield f"filelock/{listed.name}", Path(str(listed.locate()))


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """Without a date, so that the same job gives the same bytes."""
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
