"""Reads and writes each file format at two sizes, ten times apart, beside pandas, as whole processes."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd
import xlwt
from harness import compare, exact, flags, python, row, scratch_folder, tjob

COLUMNS = ":\n    id: bigint\n    name: varchar\n    city: varchar\n    quantity: int\n    note: varchar\n"
WIDTHS = [9, 20, 8, 4, 32]
REGEX = r"(\d+) +(\S+) +(\S+) +(\d+) +(\S+)"
NAMES = ["id", "name", "city", "quantity", "note"]
READERS = {
    "delimited": ('tFileInputDelimited(path="in.csv")', "pd.read_csv('in.csv')"),
    "gzip": ('tFileInputDelimited(path="in.csv.gz")', "pd.read_csv('in.csv.gz')"),
    "parquet": ('tFileInputParquet(path="in.parquet")', "pd.read_parquet('in.parquet')"),
    "xlsx": ('tFileInputExcel(path="in.xlsx")', "pd.read_excel('in.xlsx')"),
    "xls": ('tFileInputExcel(path="in.xls")', "pd.read_excel('in.xls')"),
    "ods": ('tFileInputExcel(path="in.ods")', "pd.read_excel('in.ods')"),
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
    "json lines": (
        "tFileOutputJSON",
        "x.jsonl",
        "to_json({!r}, orient='records', lines=True)",
        lambda path: pd.read_json(path, lines=True),
    ),
    "xml": ("tFileOutputXML", "x.xml", "to_xml({!r}, index=False)", pd.read_xml),
    "gzip": ("tFileOutputDelimited", "x.csv.gz", "to_csv({!r}, index=False)", pd.read_csv),
    "positional": (
        "tFileOutputPositional",
        "x.txt",
        "to_string({!r}, index=False, header=False)",
        lambda path: pd.read_csv(path, sep=r"\s+", names=NAMES),
    ),
}
TEXTS = {
    "positional": ("in.txt", "", "".join(f"{{:<{width}}}" for width in WIDTHS) + "\n", ""),
    "properties": ("in.properties", "", "{1}={4}\n", ""),
    "ldif": ("in.ldif", "", "dn: uid={0}\ncn: {1}\nl: {2}\ndescription: {4}\n\n", ""),
    "edifact": ("in.edi", "UNH+1+ORDERS:D:96A:UN'", "LIN+{0}++{1}'QTY+21:{3}'", "UNT+0+1'"),
}
"""A file's name, its start, each row, and its end."""
FEWER = {"xlsx": 10, "xls": 20, "ods": 50, "xml": 5, "positional": 2, "properties": 5, "ldif": 5, "edifact": 10}
"""By how much the rows are divided for formats that pandas is slow with, or that hold few."""
OUTPUT_OPTIONS = {"positional": ', widths="9,20,8,4,32", align="right"'}


def write_xls(frame: pd.DataFrame) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    for number, values in enumerate([NAMES, *frame.itertuples(index=False)]):
        for place, value in enumerate(values):
            sheet.write(number, place, value)
    book.save("in.xls")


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
        "xls": lambda: write_xls(frame),
        "ods": lambda: frame.to_excel("in.ods", index=False),
        "json": lambda: frame.to_json("in.json", orient="records"),
        "json lines": lambda: frame.to_json("in.jsonl", orient="records", lines=True),
        "xml": lambda: frame.to_xml("in.xml", index=False),
    }
    if name in others:
        others[name]()
    elif name != "delimited":
        file, start, line, end = TEXTS.get(name, TEXTS["positional"])
        Path(file).write_text(start + "".join(line.format(*values) for values in frame.itertuples(index=False)) + end)


def against_pandas(title: str, job: str, theirs: str, rounds: int, digest: Callable[[Path], object] = exact) -> float:
    Path("j.tjob").write_text(job)
    contenders = {"pandas": python(f"import pandas as pd; {theirs}"), "`tjob run`": tjob("run", "j.tjob")}
    return compare(title, contenders, rounds, digest)["`tjob run`"]


def time_format(name: str, rows: int, rounds: int) -> dict[str, float]:
    """Our seconds, for reading and for writing."""
    write_input(name, rows)
    component, call = READERS[name]
    job = f'a = {component}\nb = tFileOutputDelimited(a, path="out/x.csv")'
    title, theirs = f"{name} to CSV", f"{call}.to_csv('out/x.csv', index=False)"
    seconds = {title: against_pandas(f"{title}, {rows:,} rows", job, theirs, rounds)}
    if name in WRITERS:
        component, file, call, read = WRITERS[name]
        options = OUTPUT_OPTIONS.get(name, "")
        job = f'a = tFileInputDelimited(path="in.csv")\nb = {component}(a, path="out/{file}"{options})'
        theirs = f"pd.read_csv('in.csv').{call.format(f'out/{file}')}"
        seconds[f"CSV to {name}"] = against_pandas(
            f"CSV to {name}, {rows:,} rows", job, theirs, rounds, lambda path: hash(read(path).to_csv())
        )
    return seconds


def main() -> None:
    given = flags(__doc__, rows=1_000_000)
    growth = {}
    for name in (name for name in READERS if given.only in name):
        rows = given.rows // FEWER.get(name, 1)
        with scratch_folder():
            few, many = (time_format(name, size, given.rounds) for size in (max(1, rows // 10), rows))
        growth |= {title: many[title] / few[title] for title in few}
    for title, times in growth.items():
        row({"Ten times the rows": title, "Times as long": f"{times:.1f}"})


if __name__ == "__main__":
    main()
