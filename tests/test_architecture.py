"""The tree, the import linter and the page on the architecture agree."""

import re
import tomllib

from tests.support import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_its_tables_are_the_linter_s_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = [layer for contract in contracts[:2] for layer in reversed(contract.get("layers", []))]
    rows = re.findall(r"(?m)^\| (`.*?`) \|", PAGE.partition("\n## ")[0])
    assert [row.replace("`", "").replace(",", " |") for row in rows] == layers


def test_every_module_that_it_names_exists():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", PAGE)
    assert len(named) > 20
    starts = (ROOT, ROOT / "talend_nb", ROOT / "talend_nb/runtime")
    assert [name for name in named if not any((start / name).exists() for start in starts)] == []
