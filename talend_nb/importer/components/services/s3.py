"""Amazon S3. Our file components take an `s3://` URL for a path."""

from __future__ import annotations

from pathlib import PurePosixPath

from talend_nb.importer.studio.part import Part, imports, key_of
from talend_nb.importer.studio.settings import as_java, joined
from talend_nb.language.model.values import Value

_KEYS = "The keys and the region come from the AWS_ variables, or from ~/.aws."


def _login(part: Part) -> None:
    """All of a job's calls are made with one login, on Amazon's own servers."""
    part.ignore("CHECK_ACCESSIBILITY ENABLE_ACCELERATE PATHSTYLEACCESS USE_TEMP_FILES_FOR_PARALLEL_DOWNLOAD")
    if (holder := part.holder()) is not part:
        return
    others = (Part(node, part.draft) for node in part.draft.nodes.values() if node.type.startswith("tS3"))
    if {one.holder().java("ACCESS_KEY") for one in others} - {holder.java("ACCESS_KEY"), ""}:
        part.refuse("ACCESS_KEY")
    endpoints = part.draft.values_of(part.text("REGION_ENDPOINT")) if part.flag("USE_REGION_ENDPOINT") else ()
    if not all(one.rstrip("/").endswith(".amazonaws.com") for one in endpoints):
        part.refuse("REGION_ENDPOINT")
    part.remarks.append(_KEYS)


def _url(part: Part, bucket: str = "BUCKET", key: str = "") -> Value:
    return joined("s3://", part.text(bucket), *(("/", part.text(key)) if key else ()))


def _copy(part: Part, path: Value, folder: Value, name: Value) -> None:
    _login(part)
    if part.literal("CANNED_ACCESS_CONTROL_LIST", "NONE") != "NONE":
        part.refuse("CANNED_ACCESS_CONTROL_LIST")
    on_error = "fail" if part.flag("DIE_ON_ERROR") else "skip"
    part.write(becomes="tFileCopy", path=path, destination=folder, rename=name, on_error=on_error)


@imports("tS3Connection")
def connection(part: Part) -> None:
    """It only passes its triggers on. The keys and the region come from the `AWS_` variables, or from `~/.aws`."""
    _login(part)
    part.write(becomes="tJava")


@imports("tS3Get")
def get(part: Part) -> None:
    file = part.text("FILE")
    path = PurePosixPath(file) if isinstance(file, str) and "${" not in file and "\\" not in file else None
    _copy(part, _url(part, key="KEY"), str(path.parent) if path else ".", path.name if path else file)


@imports("tS3Put")
def put(part: Part) -> None:
    _copy(part, part.text("FILE"), _url(part), part.text("KEY"))


@imports("tS3Copy")
def copy(part: Part) -> None:
    _copy(part, _url(part, "FROM_BUCKET", "FROM_KEY"), _url(part, "TO_BUCKET"), part.text("TO_KEY"))


@imports("tS3Delete")
def delete(part: Part) -> None:
    """A call that fails always fails the job."""
    _login(part)
    part.ignore("DIE_ON_ERROR")
    part.write(becomes="tFileDelete", path=_url(part, key="KEY"))


@imports("tS3BucketExist")
def bucket_exist(part: Part) -> None:
    """A call that fails always fails the job."""
    _login(part)
    part.ignore("DIE_ON_ERROR")
    part.write(becomes="tFileExist", path=_url(part))


key_of("tS3BucketExist", "BUCKET_EXIST", lambda part: f"{part.name}.EXISTS")
key_of("tS3BucketExist", "BUCKET_NAME", lambda part: part.java("BUCKET"))


def _listed(part: Part) -> tuple[Value, Value]:
    row = next(iter(part.rows("BUCKETS")), {})
    return part.as_text(row.get("BUCKET_NAME", "")), part.as_text(row.get("OBJECT_PREFIX", "")) or None


@imports("tS3List")
def object_list(part: Part) -> None:
    """Keys that only stand for folders are left out."""
    _login(part)
    if len(part.rows("BUCKETS")) != 1:
        part.refuse("BUCKETS")
    (bucket, prefix), on_missing = _listed(part), "fail" if part.flag("DIE_ON_ERROR") else "skip"
    part.write(
        becomes="tFileList", directory=joined("s3://", bucket), prefix=prefix, recursive=True, on_missing=on_missing
    )


key_of("tS3List", "CURRENT_BUCKET", lambda part: as_java(_listed(part)[0]))
key_of("tS3List", "CURRENT_KEY", lambda part: f'{part.name}.CURRENT_FILEPATH.replaceFirst("^s3://[^/]*/", "")')
key_of("tS3List", "NB_BUCKET_OBJECT", lambda part: f"{part.name}.NB_FILE")
