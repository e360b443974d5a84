"""Talend's HDFS components."""

from __future__ import annotations

from typing import Any

from talend_nb.importer.components.files import text_options
from talend_nb.importer.components.files.management import listing, masks
from talend_nb.importer.components.files.text import lines
from talend_nb.importer.studio.draft import identifier
from talend_nb.importer.studio.part import Part, imports, key_of
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Name, Value
from talend_nb.runtime.engine.state import HOLE


def _login(part: Part) -> dict[str, Any]:
    part.ignore("USE_DATANODE_HOSTNAME")
    part.allow("SCHEME", "HDFS", "WebHDFS")
    if part.rows("HADOOP_ADVANCED_PROPERTIES"):
        part.refuse("HADOOP_ADVANCED_PROPERTIES")
    kerberos = part.flag("USE_KRB")
    user = None if kerberos else part.text("USERNAME")
    return {"uri": part.text("FS_DEFAULT_NAME"), "user": user, "kerberos": kerberos}


def _connection(part: Part) -> Name:
    """One with a login of its own gets a tHDFSConnection, which runs just before its subjob."""
    draft = part.draft
    if part.flag("USE_EXISTING_CONNECTION"):
        return Name(identifier(part.raw("CONNECTION")))
    start = draft.head(draft.tail(part.node.name), "main")
    name = part.add("login", "tHDFSConnection", [], **_login(part))
    part.trigger("OnComponentOk", name, draft.starts.get(start, identifier(start)))
    draft.starts[start] = name
    return Name(name)


def _path(part: Part, setting: str) -> Value:
    """Hadoop starts a relative path at the user's home."""
    path = part.text(setting)
    if not isinstance(path, str):
        return path
    starts = part.draft.values_of(hole[0]) if (hole := HOLE.match(path)) else {path}
    if all(start in ("", "?") or start.startswith("/") or "://" in start for start in starts):
        return path
    if not (user := _login(part.holder())["user"]):
        part.refuse(setting)
    return joined("/user/", user, "/", path)


def _text_file(part: Part, packed: str) -> dict[str, Any]:
    """Here it is the file's name that says whether it is packed."""
    path = _path(part, "FILENAME")
    part.allow("TYPEFILE", "TEXT")
    if part.flag(packed) and (part.raw("COMPRESSION") != "GZIP" or not str(path).endswith(".gz")):
        part.refuse(packed)
    return {"connection": _connection(part), "path": path, "separator": part.separator("FIELDSEPARATOR")}


def _encoding(part: Part) -> dict[str, Any]:
    return {"encoding": part.encoding() if part.flag("CUSTOM_ENCODING") else None, "encoding_errors": "replace"}


@imports("tHDFSConnection")
def hdfs_connection(part: Part) -> None:
    part.write(**_login(part))


@imports("tHDFSInput")
def hdfs_input(part: Part) -> None:
    """With no encoding of its own it reads UTF-8. Of a folder, it leaves out the names that start with `_` or `.`."""
    columns, schema = text_options.declared(part)
    rows: dict[str, Any] = {**lines(part, part.separator("ROWSEPARATOR")), "blank_rows": "keep", **_encoding(part)}
    part.write(
        columns,
        **_text_file(part, "UNCOMPRESS"),
        **schema,
        header=0,
        skip=part.number("HEADER"),
        quote="",
        ragged="pad",
        empty_text=True,
        **rows,
        **text_options.reading(part),
    )
    text_options.has_rows(part)


@imports("tHDFSOutput")
def hdfs_output(part: Part) -> None:
    """With no encoding of its own it writes UTF-8."""
    printing, action = text_options.printing(part), part.raw("FILE_ACTION")
    part.write(
        **_text_file(part, "COMPRESS"),
        header=part.flag("INCLUDEHEADER"),
        quoting="none",
        line_end=part.separator("ROWSEPARATOR"),
        **_encoding(part),
        append=action == "APPEND",
        check_append=action != "APPEND",
        on_exists="fail" if action == "CREATE" else None,
        **printing,
    )


def _transfer(part: Part, path: Value, destination: Value) -> None:
    action = part.raw("FILE_ACTION") or {"true": "OVERWRITE"}.get(part.raw("OVERWRITE"))
    if action == "APPEND":
        part.refuse("FILE_ACTION")
    patterns, names = masks(part, "FILES"), [part.as_text(row.get("NEWNAME", "")) for row in part.rows("FILES")]
    if not patterns or (any(names) and len(names) > 1):
        part.refuse("FILES")
    part.write(
        connection=_connection(part),
        path=path,
        mask=patterns,
        destination=destination,
        rename=next(filter(None, names), None),
        overwrite=action == "OVERWRITE",
        on_error="fail" if part.flag("DIE_ON_ERROR", True) else "skip",
    )


@imports("tHDFSPut")
def hdfs_put(part: Part) -> None:
    _transfer(part, part.text("LOCALDIR") or ".", _path(part, "REMOTEDIR"))


@imports("tHDFSGet")
def hdfs_get(part: Part) -> None:
    _transfer(part, _path(part, "REMOTEDIR"), part.text("LOCALDIR") or ".")


@imports("tHDFSList")
def hdfs_list(part: Part) -> None:
    options: dict[str, Any] = {**listing(part), "directory": _path(part, "DIRECTORY"), "on_missing": None}
    part.write(connection=_connection(part), **options)


@imports("tHDFSExist")
def hdfs_exist(part: Part) -> None:
    part.write(connection=_connection(part), path=joined(_path(part, "HDFSDIR"), "/", part.text("FILENAME")))


key_of("tHDFSExist", "FILENAME", lambda part: part.java("FILENAME"))


@imports("tHDFSDelete")
def hdfs_delete(part: Part) -> None:
    part.write(connection=_connection(part), path=_path(part, "PATH"), folder=True)
