"""Components that handle files as a whole."""

from dataclasses import dataclass

from talend_nb.components.actions import Once, OnceOrEachRow
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.runtime.engine.confined_paths import as_name
from talend_nb.runtime.steps.actions import archives, files
from talend_nb.runtime.steps.actions.archives import UnarchiveOptions
from talend_nb.runtime.steps.actions.files import CopyOptions, CountOptions, DeleteOptions
from talend_nb.runtime.types.schema import Column

_FAMILY = "File management"
_PATH = dict.fromkeys(("file", "filename", "source"), "path")
_DESTINATION = dict.fromkeys(("to", "target", "directory"), "destination")
_PACKED = """
    pack = tFileArchive(path="data", destination="out/data.zip", mask="*.csv")
    unpack = tFileUnarchive(path="out/data.zip", destination="out/again")
    OnSubjobOk pack -> unpack
"""


@dataclass(frozen=True, kw_only=True)
class FileAction(OnceOrEachRow):
    family = _FAMILY
    icon = "file"
    spellings = _PATH


@dataclass(frozen=True, kw_only=True)
class FileExist(FileAction):
    """Find out whether a file or a folder exists."""

    talend_name = "tFileExist"
    keys = {"EXISTS": "boolean", "FILENAME": "varchar"}
    example = """
        look = tFileExist(path="orders.csv")
        stop = tDie(message="${look.FILENAME} is missing")
        RunIf look -> stop when not look.EXISTS
    """

    path: str = option("The file or folder to look for", kind="path")

    def action(self, site: Site) -> files.FileExists:
        return files.FileExists(site.name, path=self.path)


@dataclass(frozen=True, kw_only=True)
class FileCopy(CopyOptions, FileAction):
    """Copy or move a file, a folder, or those files of a folder that match. Each copy appears whole, or not at all."""

    talend_name = "tFileCopy"
    step_types = (files.CopyFile,)
    keys = dict.fromkeys(
        ("DESTINATION_FILENAME", "DESTINATION_FILEPATH", "SOURCE_DIRECTORY", "DESTINATION_DIRECTORY"), "varchar"
    ) | {"NB_FILE": "int"}
    spellings = {**_PATH, **_DESTINATION, "remove_source": "move", "replace": "overwrite", "name": "rename"}
    example = 'keep = tFileCopy(path="orders.csv", destination="archive", rename="orders-${job.context}.csv")'

    def action(self, site: Site) -> files.CopyFile:
        return self.as_step(files.CopyFile, node=site.name, rename=as_name(self.rename), mask=as_name(self.mask))


@dataclass(frozen=True, kw_only=True)
class FileDelete(DeleteOptions, FileAction):
    """Remove a file, or a folder with all that it holds."""

    talend_name = "tFileDelete"
    step_types = (files.DeleteFile,)
    keys = {"DELETE_PATH": "varchar", "CURRENT_STATUS": "varchar", "NB_FILE": "int"}
    spellings = {**_PATH, "recursive": "folder"}
    example = 'clear = tFileDelete(path="out/all.csv")'

    def action(self, site: Site) -> files.DeleteFile:
        return self.as_step(files.DeleteFile, node=site.name, mask=as_name(self.mask))


@dataclass(frozen=True, kw_only=True)
class FileTouch(FileAction):
    """Make an empty file, or set the time of an existing one to now."""

    talend_name = "tFileTouch"
    example = 'flag = tFileTouch(path="out/ready")'

    path: str = option("The file to create or touch. Missing folders are created", kind="path")

    def action(self, site: Site) -> files.TouchFile:
        return files.TouchFile(site.name, path=self.path)


@dataclass(frozen=True, kw_only=True)
class FileRowCount(CountOptions, FileAction):
    """Count the lines of a text file, its header included."""

    talend_name = "tFileRowCount"
    step_types = (files.CountLines,)
    keys = {"COUNT": "int"}
    example = """
        lines = tFileRowCount(path="orders.csv")
        tell = tWarn(message="${lines.COUNT} lines")
        OnSubjobOk lines -> tell
    """

    def action(self, site: Site) -> files.CountLines:
        return self.as_step(files.CountLines, node=site.name)


@dataclass(frozen=True, kw_only=True)
class FileArchive(FileAction):
    """Pack a file, or the files of a folder, as zip, tar or gzip."""

    talend_name = "tFileArchive"
    icon = "archive"
    keys = {"ARCHIVE_FILEPATH": "varchar", "ARCHIVE_FILENAME": "varchar", "NB_FILE": "int"}
    spellings = {**_PATH, **_DESTINATION, "directory": "path", "archive": "destination"}
    example = _PACKED

    path: str = option("The file or folder to pack", kind="path")
    destination: str = option(
        "The archive to write, ending in .zip, .gz, .tar, .tar.gz, .tgz, .tar.bz2 or .tar.xz",
        kind="path",
        check=archives.archive_format,
    )
    mask: tuple[str, ...] = option('Pack only the files whose names match, such as "*.csv"', ())
    recursive: bool = option("Pack subfolders too", True)
    overwrite: bool = option("Replace an archive that already exists. With false, the job fails", True)

    def action(self, site: Site) -> archives.Archive:
        return archives.Archive(
            site.name,
            path=self.path,
            destination=self.destination,
            masks=self.mask,
            recursive=self.recursive,
            overwrite=self.overwrite,
        )


@dataclass(frozen=True, kw_only=True)
class FileUnarchive(UnarchiveOptions, FileAction):
    """Unpack a zip, tar or gzip file. One with a member that would land outside the folder is refused whole."""

    talend_name = "tFileUnarchive"
    step_types = (archives.Unarchive,)
    icon = "archive"
    keys = {"NB_FILE": "int"}
    spellings = {**_PATH, **_DESTINATION, "archive": "path"}
    example = _PACKED

    def action(self, site: Site) -> archives.Unarchive:
        if type(self.password) is str:
            hint = 'Declare "secret: password" under context:, and write password="${context.secret}".'
            raise DefinitionError("a password cannot be written here, since it would be exported", None, hint)
        return self.as_step(archives.Unarchive, node=site.name)


@dataclass(frozen=True, kw_only=True)
class CreateTemporaryFile(Once):
    """Make an empty file with a name of its own, which is removed when the job ends."""

    talend_name = "tCreateTemporaryFile"
    family = _FAMILY
    icon = "file"
    keys = {"FILEPATH": "varchar"}
    example = """
        scratch = tCreateTemporaryFile(suffix="csv")
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="${scratch.FILEPATH}")
        again = tFileInputDelimited(path="${scratch.FILEPATH}")
        OnSubjobOk scratch -> orders
        OnSubjobOk orders -> again
    """

    directory: str | None = option("The folder to create it in. By default, the system's", None, kind="path")
    prefix: str = option("The start of the file's name", "talend_")
    suffix: str = option('The file\'s extension, such as "csv"', "tmp")
    keep: bool = option("Keep the file after the job ends", False)

    def action(self, site: Site) -> files.TemporaryFile:
        return files.TemporaryFile(
            site.name,
            directory=self.directory,
            prefix=as_name(self.prefix),
            suffix=as_name(self.suffix),
            keep=self.keep,
        )


@dataclass(frozen=True, kw_only=True)
class FileProperties(Component):
    """Give one row about a file: abs_path, dirname, basename, mode_string, size, mtime and mtime_string."""

    talend_name = "tFileProperties"
    family = _FAMILY
    icon = "file"
    input_count = (0, 0)
    spellings = _PATH
    example = 'facts = tFileProperties(path="orders.csv", md5=true)'

    path: str = option("The file or folder to describe", kind="path")
    md5: bool = option("Add a column md5 with the file's checksum", False, fixed=True)

    def build(self, site: Site) -> Ports:
        names = ("abs_path", "dirname", "basename", "mode_string", "size", "mtime", "mtime_string", *["md5"] * self.md5)
        columns = tuple(Column(name, "bigint" if name in ("size", "mtime") else "varchar") for name in names)
        return {"main": site.wiring.start(files.DescribeFile(site.name, path=self.path, columns=columns), columns)}
