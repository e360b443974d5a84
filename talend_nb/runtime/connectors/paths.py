"""What the actions on files share: finding, fetching, putting in place and removing, on disk or on a server."""

from __future__ import annotations

import os
import posixpath
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.durability.drafts import copy_access
from talend_nb.runtime.durability.streams import Stream, is_stream
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.storage.input_files import existing_file
from talend_nb.runtime.storage.remote import Place, RemotePath
from talend_nb.runtime.system import temporary
from talend_nb.runtime.system.locks import try_lock
from talend_nb.runtime.system.path_kinds import is_remote

AnyPath = Path | RemotePath


def located(pass_: Pass, path: str | None) -> AnyPath:
    """An empty path must not pass for the working directory. A pass connects to each server once."""
    if not path or not path.strip():
        raise JobError("the path is empty", hint="A value that it is made from may not have been set.")
    if not is_remote(path):
        return Path(os.path.abspath(pass_.session.environment.path(path)))
    place = Place(path, pass_.session.environment.logins)
    if (key := (Place, place.account)) not in pass_.notes:
        pass_.notes[key] = place.open(pass_.cleanup)
    place.leave_home(pass_.notes[key])
    inside = posixpath.normpath("/" + place.path.removeprefix(place.top).lstrip("/"))
    return RemotePath(place, pass_.notes[key], place.top + inside)


def existing(pass_: Pass, path: str, folder: bool = True) -> AnyPath:
    found = located(pass_, path)
    if isinstance(found, Path):
        return found if folder and found.is_dir() else existing_file(found, path)
    if not found.exists():
        raise DataError(f"the file {found} does not exist")
    if not folder and found.is_dir():
        raise DataError(f"{found} is a folder, not a file")
    return found


def matching(pass_: Pass, folder: str, masks: Sequence[str], node: str) -> list[AnyPath]:
    """The files that match. In a mask only `*` and `?` are special, and a folder may come before it."""
    top, found = located(pass_, folder), dict[str, AnyPath]()
    if not top.is_dir():
        raise DataError(f"the folder {top} does not exist")
    for mask in masks:
        inside, _, name = (mask or "").rpartition("/")
        place, pattern = top / inside.lstrip("/"), name.replace("[", "[[]")
        files = [one for one in (place.iterdir() if place.is_dir() else ()) if fnmatchcase(one.name, pattern)]
        files = [one for one in files if one.is_file() and not fnmatchcase(one.name, ".*.tjob-*")]
        if not files:
            pass_.session.warn(node, f"no file in {top} matches {mask}")
        found |= {str(one): one for one in sorted(files, key=str)}
    return list(found.values())


@contextmanager
def on_disk(path: AnyPath) -> Iterator[Path]:
    """Itself, or a copy with the same name."""
    if isinstance(path, Path):
        yield path
        return
    with temporary.folder() as folder:
        path.download(copy := Path(folder, path.name or "all"))
        yield copy


def is_within(inner: AnyPath, outer: AnyPath) -> bool:
    if isinstance(inner, Path) and isinstance(outer, Path):
        return inner.resolve().is_relative_to(outer.resolve())
    return f"{inner}/".startswith(f"{str(outer).rstrip('/')}/") and type(inner) is type(outer)


def is_within_by_another_name(target: AnyPath, source: AnyPath) -> bool:
    """Two URLs can name one place, and only a file that is put there can tell."""
    whole = source.is_dir()
    if isinstance(target, Path) and isinstance(source, Path):
        return False
    if not whole and not (target.name == source.name and target.exists()):
        return False

    def holds(folder: AnyPath) -> bool:
        return any(p.name == mark.name or (whole and p.is_dir() and holds(p)) for p in folder.iterdir())

    mark = (target if whole else target.parent) / f".{os.urandom(8).hex()}.tjob-mark"
    if isinstance(mark, Path):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    else:
        with temporary.folder() as folder:
            (empty := Path(folder, "empty")).touch()
            mark.send(empty)
    try:
        return holds(source if whole else source.parent)
    finally:
        mark.unlink()


@contextmanager
def staged(folder: AnyPath, pass_: Pass, overwrite: bool = True, moved: bool = False) -> Iterator[Path]:
    """Gives an empty folder to fill. If that succeeds, its files move to the same places under `folder`.

    Files that are `moved` bring their own owner and mode. Others take those of the files that they replace.
    """
    with _stage(folder, pass_) if isinstance(folder, Path) else temporary.folder() as made:
        yield (stage := Path(made))
        pairs = [(new, folder / new.relative_to(stage)) for new in sorted(stage.rglob("*"))]
        for new, target in pairs:
            if not is_within(target.parent, folder):
                raise DataError(f"{target.parent} is a link that leads out of {folder}")
            if isinstance(target, Path):
                pass_.commit.recover(Path(os.path.realpath(target)), pass_.session.plan.name)
            require_room(target, new.is_dir(), overwrite)
        for new, target in pairs:
            if new.is_dir():
                target.mkdir(exist_ok=True)
            elif isinstance(target, RemotePath):
                target.upload(new)
            elif is_stream(target):
                Stream(target, pass_.cleanup, pass_.session.check_stop).send(new)
            else:
                if target.exists() and not moved:
                    copy_access(target, new)
                if pass_.session.undo:
                    pass_.session.undo.writing(target, new)
                os.replace(new, target)


@contextmanager
def _stage(folder: Path, pass_: Pass) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    # The name is the same in every run of the job, so that the next one clears up after one that was killed.
    stage = folder / f".{zlib.crc32(pass_.session.plan.name.encode()):x}.tjob-stage"
    with ExitStack() as cleanup:
        while not cleanup.enter_context(try_lock(stage.with_name(f"{stage.name}-lock"), seconds=0.5)):
            pass_.session.check_stop()
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        cleanup.callback(shutil.rmtree, stage, ignore_errors=True)
        yield stage


def is_there(path: AnyPath) -> bool:
    """A link that leads nowhere counts."""
    return os.path.lexists(path) if isinstance(path, Path) else path.exists()


def require_room(target: AnyPath, for_folder: bool, overwrite: bool) -> None:
    if not is_there(target):
        return
    if target.exists() and for_folder != target.is_dir():
        raise DataError(f"{target} is in the way: it is {'a file' if for_folder else 'a folder'}")
    if not overwrite and not for_folder:
        raise DataError(f"{target} exists already", hint="To replace it, set overwrite=true.")


def require_removable(path: AnyPath, pass_: Pass) -> None:
    if isinstance(path, RemotePath):
        if path.is_top:
            raise JobError(f"{path} is all that the server holds, and is not removed")
    elif not path.is_symlink() and any(
        is_within(vital, path) for vital in (pass_.session.environment.workdir, Path.home())
    ):
        raise JobError(f"{path} holds the working directory or the home folder, and is not removed")


def note_gone(path: RemotePath, pass_: Pass) -> None:
    if pass_.session.undo:
        pass_.session.undo.for_good(f"{path} was moved or removed")


def remove(path: AnyPath, pass_: Pass) -> None:
    if isinstance(path, RemotePath):
        note_gone(path, pass_)
        path.remove()
    elif pass_.session.undo:
        pass_.session.undo.remove(path)
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
