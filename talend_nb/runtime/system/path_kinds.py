"""What the text of a path says about where it leads."""

from __future__ import annotations

import re


def is_remote(path: str) -> bool:
    return bool(re.match(r"(?i)[a-z][a-z0-9+.-]+://", str(path)))


def is_hdfs(path: str) -> bool:
    return str(path).lower().startswith(("hdfs://", "webhdfs://", "swebhdfs://"))


def is_folder_of_parts(path: str) -> bool:
    return path.endswith("/")
