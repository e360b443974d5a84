"""FTP and SFTP. Our file components take a server's URL for a path."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote

from talend_nb.importer.components.files.management import masks
from talend_nb.importer.studio.part import Part, imports, key_of
from talend_nb.importer.studio.settings import as_java, joined
from talend_nb.language.model.values import Code, Value

_KEPT = {"never": "existing", "size_differ": "same_size", "always": None, "overwrite": None}


def _server(part: Part) -> Value:
    """The start of its URLs."""
    part.ignore("IGNORE_FAILURE_AT_QUIT PRINT_MESSAGE REMOTE_VERIFICATION USE_ENCODING CREATE_DIR_IF_NOT_EXIST")
    holder = part.holder()
    sftp, user = holder.flag("SFTP"), holder.text("USER", "USERNAME")
    user = quote(user, safe="") if isinstance(user, str) and "${" not in user else user
    host, port = holder.text("HOST"), holder.text("PORT") if "context" in holder.raw("PORT") else holder.number("PORT")
    password: Value = None
    if not (sftp and holder.raw("AUTH_METHOD") == "PUBLICKEY"):
        java = holder.raw("PASS", "PASSWORD").strip()
        java = java if re.fullmatch(r"context\.\w+", java) else part.draft.password(f"{user}@{host}", "ftp_password")
        password = f":${{{java}}}"
    place = joined(":", port) if port not in (None, 22 if sftp else 21) else None
    return joined("sftp://" if sftp else "ftp://", user, password, "@", host, place)


def _folder(part: Part) -> Value:
    """One that may be relative starts at `~`, the user's home."""
    part.ignore("MOVE_TO_THE_CURRENT_DIRECTORY")
    folder = part.text("REMOTEDIR")
    folder = folder.replace("\\", "/") if isinstance(folder, str) else folder
    if any(text[:1] not in ("/", "?") for text in part.draft.values_of(folder)) and _is_moved(part):
        part.refuse("MOVE_TO_THE_CURRENT_DIRECTORY", "a relative folder, on a connection that another component moves")
    is_absolute = isinstance(folder, str) and folder.startswith("/")
    return joined(_server(part), "" if is_absolute else "/~/", None if folder == "." else folder)


def _is_moved(part: Part) -> bool:
    """A shared FTP connection stays in the folder that it was last in."""
    holder = part.holder()
    others = (Part(node, part.draft) for node in part.draft.nodes.values() if node is not part.node)
    return not holder.flag("SFTP") and any(
        other.flag("MOVE_TO_THE_CURRENT_DIRECTORY")
        and other.text("REMOTEDIR") not in (None, ".")
        and other.holder().node is holder.node
        for other in others
    )


def _overwriting(part: Part) -> str:
    return part.raw("SFTPOVERWRITE" if part.holder().flag("SFTP") else "OVERWRITE") or "always"


def _copy(part: Part, path: Value, destination: Value, rename: Value, move: bool | None = None) -> None:
    files: dict[str, Any] = {"path": path, "mask": masks(part, "FILES"), "destination": destination, "rename": rename}
    on_error = "fail" if part.flag("DIE_ON_ERROR", True) else "skip"
    part.write(becomes="tFileCopy", **files, move=move, keep=_KEPT.get(_overwriting(part)), on_error=on_error)


def _transfer(part: Part, path: Value, destination: Value, rename: Value = None) -> None:
    if _overwriting(part) not in _KEPT:
        part.refuse("SFTPOVERWRITE")
    if not masks(part, "FILES"):
        part.refuse("FILES", "no masks")
    _copy(part, path, destination, rename)


@imports("tFTPGet")
def get(part: Part) -> None:
    """Files are sent as they are, also in ASCII mode. A mask that matches nothing is a warning."""
    _transfer(part, _folder(part), part.text("LOCALDIR") or ".")


@imports("tFTPPut")
def put(part: Part) -> None:
    """Files are sent as they are, also in ASCII mode. A missing folder is made."""
    rows = part.rows("FILES")
    names = [part.as_text(row.get("NEWNAME", "")) for row in rows if row.get("NEWNAME") != row.get("FILEMASK")]
    if any(names) and len(rows) > 1:
        part.refuse("FILES")
    _transfer(part, part.text("LOCALDIR") or ".", _folder(part), next(filter(None, names), None))


@imports("tFTPFileList")
def file_list(part: Part) -> None:
    """Names come in their sorted order, and once each."""
    part.write(becomes="tFileList", directory=_folder(part), mask=masks(part, "FILES"), include="both")


def _listed_path(part: Part) -> str:
    return f'({as_java(part.text("REMOTEDIR"))}).replaceAll("/$", "") + "/" + {part.name}.CURRENT_FILE'


key_of("tFTPFileList", "CURRENT_FILEPATH", _listed_path)


@imports("tFTPFileExist")
def file_exist(part: Part) -> None:
    part.write(becomes="tFileExist", path=joined(_folder(part), "/", part.text("FILENAME")))


key_of("tFTPFileExist", "FILENAME", lambda part: part.java("FILENAME"))


@imports("tFTPDelete")
def delete(part: Part) -> None:
    if part.raw("TARGETTYPE") not in ("", "FILE") or not (names := masks(part, "FILES")):
        part.refuse("TARGETTYPE" if part.rows("FILES") else "FILES")
        names = ("*",)
    part.write(becomes="tFileDelete", path=_folder(part), mask=names)


@imports("tFTPRename")
def rename(part: Part) -> None:
    row, *others = part.rows("FILES") or ({},)
    if others or not row:
        part.refuse("FILES")
    folder, name = _folder(part), part.as_text(row.get("NEWNAME", ""))
    if isinstance(name, Code) or str(name).startswith(("/", "${")):  # it may be a path from the top
        start = f'({as_java(name)}).startsWith("/") ? "" : {as_java(joined("/~/", part.text("REMOTEDIR") or "."))}'
        destination = joined(_server(part), "/" if str(name).startswith("/") else Code(f'({start}) + "/"'))
    else:
        destination = folder
    _copy(part, folder, destination, name, move=True)


@imports("tFTPConnection")
def connection(part: Part) -> None:
    """It only tries the login, since each component connects by itself. An SFTP server must be in `known_hosts`, and a
    private key comes from the SSH agent or from `~/.ssh`.
    """
    part.write(becomes="tFileExist", path=joined(_server(part), "/~/"))
    part.remarks.append("This tries the login. Each component connects by itself.")


@imports("tFTPClose", "tS3Close")
def close(part: Part) -> None:
    part.remarks.append(f"In Talend this closed {part.raw('CONNECTION')}. Here nothing stays open.")
    part.write(becomes="tJava")
