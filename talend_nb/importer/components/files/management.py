"""Copying, removing and looking at files."""

from __future__ import annotations

import re
from typing import Any

from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Field, Value

_FACTS = {"abs_path": "varchar", "dirname": "varchar", "basename": "varchar", "mode_string": "varchar"}
_FACTS |= {"size": "bigint", "mtime": "bigint", "mtime_string": "varchar"}


def masks(part: Part, table: str) -> tuple[Value, ...]:
    return tuple(mask for row in part.rows(table) if (mask := part.as_text(row.get("FILEMASK", ""))))


def listing(part: Part) -> dict[str, Any]:
    part.ignore("ORDER_BY_NOTHING ORDER_ACTION_ASC FORMAT_FILEPATH_TO_SLASH")
    orders = {"name": "FILENAME", "size": "FILESIZE", "modified": "MODIFIEDDATE"}
    order = next((ours for ours, theirs in orders.items() if part.flag(f"ORDER_BY_{theirs}")), None)
    excluded = part.text("EXCLUDEFILEMASK") if part.flag("IFEXCLUDE") else None
    globs, patterns = part.flag("GLOBEXPRESSIONS", True), masks(part, "FILES")
    return {
        "directory": part.text("DIRECTORY"),
        "mask": patterns,
        "exclude": tuple(excluded.split(",")) if isinstance(excluded, str) else excluded,
        "regex": not globs and bool(patterns or excluded),
        "recursive": part.flag("INCLUDSUBDIR"),
        "include": {"DIRECTORIES": "folders", "BOTH": "both"}.get(part.raw("LIST_MODE")),
        "case_sensitive": part.raw("CASE_SENSITIVE") != "NO",
        "order": order,
        "descending": part.flag("ORDER_ACTION_DESC") and bool(order),
        "on_missing": "fail" if part.flag("ERROR") else "skip",
        "on_empty": "fail" if part.flag("ERROR") else "skip",
    }


@imports("tFileList")
def file_list(part: Part) -> None:
    part.write(**listing(part))


@imports("tFileCopy")
def file_copy(part: Part) -> None:
    """A copy that fails always fails the job."""
    part.ignore("CREATE_DIRECTORY FAILON FORCE_COPY_DELETE PRESERVE_LAST_MODIFIED_TIME")
    folder, destination = part.flag("ENABLE_COPY_DIRECTORY"), part.text("DESTINATION")
    if folder:
        part.ignore("RENAME REMOVE_FILE REPLACE_FILE")
        part.write(path=part.text("SOURCE_DERECTORY"), destination=destination, rename=".")
        return
    keeps = not part.flag("REPLACE_FILE", True)
    if keeps and part.flag("REMOVE_FILE"):
        part.refuse("REPLACE_FILE")
    rename = part.text("DESTINATION_RENAME") if part.flag("RENAME") else None
    is_plain = rename or (isinstance(destination, str) and not re.search(r"\.\w+\Z", destination))
    part.write(
        path=part.text("FILENAME"),
        destination=destination if is_plain else joined(destination, "/"),
        rename=rename,
        move=part.flag("REMOVE_FILE"),
        keep="existing" if keeps else None,
    )


@imports("tFileDelete")
def file_delete(part: Part) -> None:
    """Where Talend fails since the file is already gone, this warns, unless an error trigger acts on the failure."""
    handled = part.draft.out_of(part.node.name, "OnComponentError", "OnSubjobError")
    either, folder = part.flag("FOLDER_FILE"), part.flag("FOLDER")
    part.write(
        path=part.text("PATH" if either else "DIRECTORY" if folder else "FILENAME"),
        folder=either or folder,
        on_missing=("fail" if handled else "warn") if part.flag("FAILON") else "skip",
    )


@imports("tFileExist")
def file_exist(part: Part) -> None:
    part.write(path=part.text("FILE_NAME"))


@imports("tFileTouch")
def file_touch(part: Part) -> None:
    part.ignore("CREATEDIR")
    part.write(path=part.text("FILENAME"))


@imports("tFileRowCount")
def file_row_count(part: Part) -> None:
    if part.separator("ROWSEPARATOR") not in (r"\n", r"\r\n", None):
        part.refuse("ROWSEPARATOR")
    part.write(path=part.text("FILENAME"), encoding=part.encoding(), ignore_empty=part.flag("IGNORE_EMPTY_ROW"))


@imports("tFileProperties")
def file_properties(part: Part) -> None:
    part.write(path=part.text("FILENAME"), md5=part.flag("MD5"))
    part.gives([Field(*fact) for fact in (_FACTS | ({"md5": "varchar"} if part.flag("MD5") else {})).items()])


@imports("tCreateTemporaryFile")
def temporary_file(part: Part) -> None:
    template = part.text("TEMPLATE")
    part.write(
        directory=None if part.flag("USE_DEFAULT_DIR", True) else part.text("DIRECTORY"),
        prefix=template.replace("XXXX", "") if isinstance(template, str) else template,
        suffix=part.text("SUFFIX"),
        keep=not part.flag("REMOVE", True),
    )


@imports("tFileArchive")
def file_archive(part: Part) -> None:
    part.ignore("MKDIR USE_SYNC_FLUSH")
    form, destination = part.raw("ARCHIVE_FORMAT") or "zip", part.text("TARGET")
    ending = {"zip": ".zip", "gzip": ".gz", "tar.gz": ".gz"}.get(form)
    if isinstance(destination, str) and "}" not in destination[-1:] and not destination.lower().endswith(ending or "?"):
        part.refuse("ARCHIVE_FORMAT")
    part.write(
        path=part.text("SOURCE_FILE" if form == "gzip" else "SOURCE"),
        destination=destination,
        mask=() if part.flag("ALL_FILES", True) else masks(part, "MASK"),
        recursive=part.flag("SUB_DIRECTROY"),
        overwrite=part.flag("OVERWRITE", True),
    )


@imports("tFileUnarchive")
def file_unarchive(part: Part) -> None:
    """An archive that cannot be unpacked always fails the job."""
    part.ignore("INTEGRITY DIE_ON_ERROR PRINTOUT")
    if not part.flag("EXTRACTPATH", True):
        part.refuse("EXTRACTPATH")
    password = part.secret("PASSWORD", part.name, "PASSWORD") if part.flag("CHECKPASSWORD") else None
    part.write(path=part.text("ZIPFILE"), destination=part.text("DIRECTORY"), password=password)
