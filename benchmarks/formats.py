"""Reads and writes each file format at two sizes, ten times apart, beside pandas, as whole processes."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd
from harness import compare, exact, flags, python, scratch_folder, tjob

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
    "full row": ('tFileInputFullRow(path="in.txt")', "pd.DataFrame({'line': open('in.txt').read().splitlines()})"),
    "raw": ('tFileInputRaw(path="in.txt")', "pd.DataFrame({'content': [open('in.txt').read()]})"),
    "properties": (
        'tFileInputProperties(path="in.properties")',
        "pd.DataFrame(list(__import__('javaproperties').load(open('in.properties')).items()),"
        " columns=['key', 'value'])",
    ),
    "ldif": (
        'tFileInputLDIF(path="in.ldif")',
        "pd.DataFrame({'dn': dn, **{key: '|'.join(values) for key, values in entry.items()}}"
        " for dn, entry in __import__('ldif').LDIFParser(open('in.ldif', 'rb')).parse())",
    ),
    "edifact": (
        'tFileInputEDIFACT(path="in.edi", loop="LIN"):\n    id: int = "LIN.1"\n    name: varchar = "LIN.3"',
        "pd.DataFrame([(s[0], s[2]) for s in __import__('pydifact.parser').parser.Parser().parse(open('in.edi').read())"
        " if s.tag == 'LIN'], columns=['id', 'name'])",
    ),
}
"""pandas has no reader for the last five, and gets its rows from Python or from the usual library."""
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
TEXTS = {
    "positional": ("in.txt", "", "".join(f"{{:<{width}}}" for width in WIDTHS) + "\n", ""),
    "properties": ("in.properties", "", "{1}={4}\n", ""),
    "ldif": ("in.ldif", "", "dn: uid={0}\ncn: {1}\nl: {2}\ndescription: {4}\n\n", ""),
    "edifact": ("in.edi", "UNH+1+ORDERS:D:96A:UN'", "LIN+{0}++{1}'QTY+21:{3}'", "UNT+0+1'"),
}
"""A file's name, its start, each row, and its end."""
SLOW = ("xlsx", "xml", "properties", "ldif", "edifact")
"""These get a fifth of the rows."""


def write_input(name: str, rows: int) -> None:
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
        file, start, line, end = TEXTS.get(name, TEXTS["positional"])
        Path(file).write_text(start + "".join(line.format(*row) for row in frame.itertuples(index=False)) + end)


def against_pandas(title: str, job: str, theirs: str, rounds: int, digest: Callable[[Path], object] = exact) -> None:
    Path("j.tjob").write_text(job)
    contenders = {"pandas": python(f"import pandas as pd; {theirs}"), "`tjob run`": tjob("run", "j.tjob")}
    compare(title, contenders, rounds, digest)


def time_format(name: str, rows: int, rounds: int) -> None:
    write_input(name, rows)
    component, call = READERS[name]
    job = f'a = {component}\nb = tFileOutputDelimited(a, path="out/x.csv")'
    against_pandas(f"{name} to CSV, {rows:,} rows", job, f"{call}.to_csv('out/x.csv', index=False)", rounds)
    if name in WRITERS:
        component, file, call, read = WRITERS[name]
        job = f'a = tFileInputDelimited(path="in.csv")\nb = {component}(a, path="out/{file}")'
        theirs = f"pd.read_csv('in.csv').{call.format(f'out/{file}')}"
        against_pandas(f"CSV to {name}, {rows:,} rows", job, theirs, rounds, lambda path: hash(read(path).to_csv()))


def main() -> None:
    given = flags(__doc__, rows=1_000_000)
    for name in (name for name in READERS if given.only in name):
        for share in (10, 1):
            with scratch_folder():
                time_format(name, given.rows // (5 if name in SLOW else 1) // share, given.rounds)


if __name__ == "__main__":
    main()
