"""File, Path and Files. What changes a file is a statement's business: see java/program.py."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from talend_nb.expressions import trees
from talend_nb.expressions.java.terms import Term, constant, term
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class

LOOKS = ("exists", "notExists", "isFile", "isRegularFile", "isDirectory", "length", "lastModified", "readAllBytes")
"""The methods whose value depends on what is on disk."""
_PATH = "replace($this, chr(92), '/')"

file, path, files = Class("File"), Class("Path"), Class("Files", static=True)


def asked(work: Work, place: Term, question: str, type: str) -> Term:
    return work.python(f"file_{question}", type, term(trees.state("job.workdir", "varchar"), "String"), place)


@file("File new(String path)", "A path. A relative one starts at the working directory")
def _file(work: Work, path: Term) -> Term:
    return work.sql("regexp_replace(regexp_replace($p, '/+', '/', 'g'), '(.)/$', '\\1')", "File!", p=path)


file.java("File new(String folder, String name)", 'new File(folder + "/" + name)')
file.java("File new(File folder, String name)", "new File(folder.getPath(), name)")
file.add("static String separator", lambda work: constant("/"), "A slash, which every system takes")
file.add("String getName()", f"regexp_extract({_PATH}, '[^/]*$')", "The last part of the path")
file.add("String getPath()", "$this", "The path")
file.add(
    "String? getParent()",
    "nullif(regexp_replace($this, '(^[/\\\\])[^/\\\\]+$|[/\\\\]?[^/\\\\]*$', '\\1'), '')",
    "Its folder",
)
file.add("Path toPath()", lambda work, it: replace(it, type="Path"), "As a Path")
for _type, _name, _question, _help in (
    ("String", "getAbsolutePath", "absolute", "The path from the top"),
    ("boolean", "exists", "exists", "Whether it is there"),
    ("boolean", "isFile", "is_file", "Whether it is a file"),
    ("boolean", "isDirectory", "is_folder", "Whether it is a folder"),
    ("long", "length", "size", "Its bytes, or 0 if it is missing"),
    ("long", "lastModified", "modified", "In milliseconds since 1970 began, or 0 if it is missing"),
):
    file.add(f"{_type} {_name}()", partial(asked, question=_question, type=_type), _help)

path.add("File toFile()", lambda work, it: replace(it, type="File"), "As a File")
path.java("Path getFileName()", "Paths.get(it.toFile().getName())", "The last part of the path")


@Class("Paths")("static Path get(String first, String... more)", "The parts, joined")
@path("static Path of(String first, String... more)", "The parts, joined")
def _joined(work: Work, place: Term, *more: Term) -> Term:
    for part in more:
        place = evaluate(work, 'a.isEmpty() ? b : a + "/" + b', a=place, b=part)
    return replace(_file(work, place), type="Path")


files.java("boolean exists(Path path)", "path.toFile().exists()", "Whether it is there")
files.java("boolean notExists(Path path)", "!exists(path)", "Whether it is missing")
files.java("boolean isRegularFile(Path path)", "path.toFile().isFile()", "Whether it is a file")
files.java("boolean isDirectory(Path path)", "path.toFile().isDirectory()", "Whether it is a folder")


@files("byte[] readAllBytes(Path path)", "All that it holds")
def _content(work: Work, place: Term) -> Term:
    return work.checked(asked(work, place, "content", "byte[]"), "IOException: no file can be read at", place)
