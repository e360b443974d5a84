"""The files that Java looks at, and that a tJava changes. Its SQL only lists what is to be done, as lines of JSON."""

from __future__ import annotations

import json
import os
import platform
from contextlib import suppress
from itertools import groupby
from pathlib import Path


def sql_can_write(folder: str, name: str) -> str:
    path = Path(folder, name)
    fine = os.access(path, os.W_OK) and not path.is_dir() if path.exists() else os.access(path.parent, os.W_OK)
    return str(fine and path.parent.is_dir())


def sql_can_remove(folder: str, name: str) -> str:
    path = Path(folder, name)
    is_full = path.is_dir() and not path.is_symlink() and any(path.iterdir())
    return str(bool(name) and os.path.lexists(path) and not is_full and os.access(path.parent, os.W_OK))


def sql_can_make(folder: str, name: str) -> str:
    path = Path(folder, name).absolute()
    nearest = next(one for one in (path, *path.parents) if os.path.lexists(one))
    return str(nearest != path and nearest.is_dir() and os.access(nearest, os.W_OK))


def sql_can_make_one(folder: str, name: str) -> str:
    return sql_can_make(folder, name) if Path(folder, name).parent.is_dir() else "False"


def sql_absolute(folder: str, name: str) -> str:
    return os.path.join(os.path.abspath(folder), name) if name else os.path.abspath(folder)


def sql_exists(folder: str, name: str) -> str:
    return str(bool(name) and os.path.exists(Path(folder, name)))


def sql_is_file(folder: str, name: str) -> str:
    return str(os.path.isfile(Path(folder, name)))


def sql_is_folder(folder: str, name: str) -> str:
    return str(bool(name) and os.path.isdir(Path(folder, name)))


def sql_size(folder: str, name: str) -> str:
    return str(os.path.getsize(Path(folder, name)) if sql_exists(folder, name) == "True" else 0)


def sql_modified(folder: str, name: str) -> str:
    return str(Path(folder, name).stat().st_mtime_ns // 1_000_000 if sql_exists(folder, name) == "True" else 0)


def sql_content(folder: str, name: str) -> str | None:
    with suppress(OSError):
        return Path(folder, name).read_bytes().hex()
    return None


def sql_system(_: str) -> str:
    return {"Darwin": "Mac OS X", "Windows": f"Windows {platform.release()}"}.get(platform.system(), platform.system())


def write(orders: str, folder: Path) -> None:
    """Each order is a file's name, what to do, and some text. `w` and `a` write or append it."""
    for (name, order), run in groupby(map(json.loads, orders.split("\n")[:-1]), lambda order: order[:2]):
        texts, path = [text for _, _, text in run], Path(folder, name)
        if order in ("w", "a"):
            with path.open(order, encoding="utf-8", newline="") as file:
                file.writelines(texts)
        elif order == "bytes":
            path.write_bytes(bytes.fromhex(texts[-1]))
        elif order != "remove":
            path.mkdir(parents=True, exist_ok=True)
        elif path.is_dir() and not path.is_symlink():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)
