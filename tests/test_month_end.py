from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from tests.support import ROOT


def test_the_report_agrees_with_pandas():
    NotebookClient(nbformat.read(ROOT / "notebooks" / "month_end.ipynb", 4)).execute()
    sales = pd.concat(pd.read_excel(path, header=2) for path in Path("out/sales").iterdir()).drop_duplicates()
    tea = (sales["Order Date"] >= "2024-02-15").map({True: 3.4, False: 3.0})
    sales["total"] = sales.Quantity * tea.where(sales.Product == "tea", 5.25) + sales["Amount (€)"].fillna(0)
    expected = sales.groupby(
        [sales["Order Date"].dt.strftime("%Y-%m"), sales.Region.str.strip().str.upper()]
    ).total.sum()
    report = pd.read_excel("out/month_end.xlsx", None)
    assert {name: len(rows) for name, rows in report.items()} == {
        "Summary": 3,
        "Detail": 120,
        "Duplicates": 6,
        "Unpriced": 0,
    }
    assert report["Summary"].set_index("Region").unstack().to_dict() == pytest.approx(expected.to_dict())
