"""Writes the last part of differences.md from the docstrings of the importers."""

import inspect
import re
from pathlib import Path

from talend_nb.importer.components.databases.connections import VENDORS
from talend_nb.importer.dispatch import importers

PAGE = Path(__file__).with_name("differences.md")
MARK = "<!-- The rest is written by differences.py. -->"


def generic(type: str) -> str:
    return re.sub(
        rf"^t(ELT)?({'|'.join(sorted(VENDORS, key=len, reverse=True))})(?=[A-Z])", lambda m: f"t{m[1] or 'DB'}", type
    )


def page() -> str:
    types: dict[object, dict[str, None]] = {}
    for type, function in importers().items():
        if function.__module__.startswith("talend_nb."):
            types.setdefault(function, {})[generic(type)] = None
    remarks = {", ".join(sorted(names)): " ".join((inspect.getdoc(f) or "").split()) for f, names in types.items()}
    rows = (f"| {names} | {text.replace('|', chr(92) + '|')} |" for names, text in sorted(remarks.items()) if text)
    others = sorted(name for names, text in remarks.items() if not text for name in names.split(", "))
    parts = [
        PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK,
        "\n".join(["| Component | What differs |", "|---|---|", *rows]),
        f"These are imported too, with no difference of their own: {', '.join(others)}.",
        f"tDB stands for the components of {', '.join(sorted(VENDORS))}.",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
