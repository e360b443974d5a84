"""Reads and writes each file format at two sizes, ten times apart, beside pandas, as whole processes."""

from pathlib import Path

import duckdb
import pandas as pd
from harness import compare, flags, python, scratch_folder, tjob

COLUMNS = ":\n    id: bigint\n    name: varchar\n    city: varchar\n    quantity: int\n    note: varchar\n"
WIDTHS = [9, 20, 8, 4, 32]
REGEX = r"(\d+) +(\S+) +(\S+) +(\d+) +(\S+)"
NAMES = ["id", "name", "city", "quantity", "note"]
READERS = {
    "delimited": ('tFileInputDelimited(path="in.csv")', "pd.read_csv('in.csv')"),
    "gzip": ('tFileInputDelimited(path="in.csv.gz")', "pd.read_csv('in.csv.gz')"),
    "parquet": ('tFileInputParquet(path="in.parquet")', "pd.read_parquet('in.parquet')"),
    "xlsx": ('tFileInputExcel(path="in.xlsx")', "pd.read_excel('in.xlsx')"),
    "json": ('tFileInputJSON(path="in.json")', "pd.read_json('in.json')"),
    "json lines": ('tFileInputJSON(path="in.jsonl")', "pd.read_json('in.jsonl', lines=True)"),
    "xml": ('tFileInputXML(path="in.xml")', "pd.read_xml('in.xml')"),
    "positional": (
        f'tFileInputPositional(path="in.txt", widths="{",".join(map(str, WIDTHS))}"){COLUMNS}',
        f"pd.read_fwf('in.txt', widths={WIDTHS}, names={NAMES})",
    ),
    "regex": (
        f'tFileInputRegex(path="in.txt", regex="{REGEX}"){COLUMNS}',
        f"pd.Series(open('in.txt')).str.extract({REGEX!r}).set_axis({NAMES}, axis=1)",
    ),
}
WRITERS = {
    "parquet": ("tFileOutputParquet", "x.parquet", "to_parquet({!r})", pd.read_parquet),
    "xlsx": (
        "tFileOutputExcel",
        "x.xlsx",
        "to_excel({!r}, index=False)",
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
    "json": ("tFileOutputJSON", "x.json", "to_json({!r}, orient='records')", pd.read_json),
    "xml": ("tFileOutputXML", "x.xml", "to_xml({!r}, index=False)", pd.read_xml),
}
SLOW = ("xlsx", "xml")
"""These get a fifth of the rows."""


def write_input(name: str, rows: int) -> pd.DataFrame:
    frame = duckdb.sql(f"""
        SELECT i AS id, 'name' || i AS name, 'city' || i % 97 AS city, i % 20 AS quantity,
            'n' || md5(i::text)[:20] AS note
        FROM range({rows}) AS t(i)""").df()
    frame.to_csv("in.csv", index=False)
    others = {
        "gzip": lambda: frame.to_csv("in.csv.gz", index=False),
        "parquet": lambda: frame.to_parquet("in.parquet"),
        "xlsx": lambda: frame.to_excel("in.xlsx", index=False),
        "json": lambda: frame.to_json("in.json", orient="records"),
        "json lines": lambda: frame.to_json("in.jsonl", orient="records", lines=True),
        "xml": lambda: frame.to_xml("in.xml", index=False),
    }
    if name in others:
        others[name]()
    elif name != "delimited":
        line = "".join(f"{{:<{width}}}" for width in WIDTHS) + "\n"
        Path("in.txt").write_text("".join(line.format(*row) for row in frame.itertuples(index=False)))
    return frame


def main() -> None:
    given = flags(__doc__, rows=1_000_000)
    for name in (name for name in READERS if given.only in name):
        for rows in (given.rows // (5 if name in SLOW else 1) // share for share in (10, 1)):
            with scratch_folder():
                frame, (component, call) = write_input(name, rows), READERS[name]
                Path("j.tjob").write_text(f'a = {component}\nb = tFileOutputDelimited(a, path="out/x.csv")')
                theirs = python(f"import pandas as pd; {call}.to_csv('out/x.csv', index=False)")
                compare(
                    f"{name} to CSV, {rows:,} rows", {"pandas": theirs, "tjob": tjob("run", "j.tjob")}, given.rounds
                )
                if name in WRITERS:
                    component, file, call, read = WRITERS[name]
                    Path("j.tjob").write_text(
                        f'a = tFileInputDelimited(path="in.csv")\nb = {component}(a, path="out/{file}")'
                    )
                    theirs = python(f"import pandas as pd; pd.read_csv('in.csv').{call.format(f'out/{file}')}")
                    contenders = {"pandas": theirs, "tjob": tjob("run", "j.tjob")}
                    compare(f"CSV to {name}, {rows:,} rows", contenders, given.rounds, unlike=["tjob"])
                    assert read(f"out/{file}").values.tolist() == frame.values.tolist()


if __name__ == "__main__":
    main()
