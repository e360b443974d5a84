"""The files that a tJava writes. Its SQL only lists what is to be done, as lines of JSON."""

from __future__ import annotations

import json
import os
from itertools import groupby
from pathlib import Path


def sql_can_write(folder: str, name: str) -> str:
    path = Path(folder, name)
    fine = os.access(path, os.W_OK) and not path.is_dir() if path.exists() else os.access(path.parent, os.W_OK)
    return str(fine and path.parent.is_dir())


def write(orders: str, folder: Path) -> None:
    """Each order is a file's name, `w` or `a`, and some text."""
    for (name, mode), run in groupby(map(json.loads, orders.split("\n")[:-1]), lambda order: order[:2]):
        texts = [text for _, _, text in run]
        with Path(folder, name).open(mode, encoding="utf-8", newline="") as file:
            file.writelines(texts)
