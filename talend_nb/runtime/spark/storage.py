"""Where executors can read and write."""

from talend_nb.errors import JobError
from talend_nb.runtime.system.path_kinds import is_hdfs, is_remote
from talend_nb.secrets import without_passwords


def require_reachable(path: str, append: bool = False) -> None:
    """On other servers, the driver would have to fetch or send every byte."""
    if is_remote(path) and not is_hdfs(path):
        hint = "Spark uses HDFS, and folders that all its machines share. Copy the file with tFileCopy."
        raise JobError(f"Spark cannot use {without_passwords(path)}", hint=hint)
    if is_remote(path) and append:
        raise JobError("Spark cannot append to a file on HDFS", hint="Write a new file each time.")
