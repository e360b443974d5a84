"""The optional libraries, which are imported when first needed."""

from importlib import import_module
from typing import Any

from talend_nb.errors import JobError

Libraries = tuple[tuple[str, str], ...]
"""Each is a module, and the extra that installs it."""

_FOR_SCHEMES = {
    "sftp://": ("paramiko", "sftp"),
    "s3://": ("s3fs", "s3"),
    "webhdfs://": ("requests", "hdfs"),
    "swebhdfs://": ("requests", "hdfs"),
}


def not_installed(name: str, extra: str) -> JobError:
    return JobError(f"{name} is not installed", hint=f'Install it with: pip install "talend_nb[{extra}]"')


def library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise not_installed(name, extra) from None


def libraries_for(path: str) -> Libraries:
    return tuple(needed for scheme, needed in _FOR_SCHEMES.items() if path.lower().startswith(scheme))
