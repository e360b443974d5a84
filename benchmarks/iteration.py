"""A loop over many small files into one output: the time for each file, and the memory as the files grow in number."""

from __future__ import annotations

from pathlib import Path

from harness import compare, flags, measure, python, row, scratch_folder, tjob

JOB = """\
files = tFileList(directory="in", mask="*.csv")
part = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")
priced = tMap(part):
    output out:
        part.id
        name = upper(part.name)
        total = part.price * part.quantity
        file = files.CURRENT_FILE
save = tFileOutputDelimited(priced, path="out/all.csv", append=true)
Iterate files -> part
"""
PANDAS = """
from decimal import Decimal
from pathlib import Path
import pandas as pd
for number, path in enumerate(sorted(Path("in").glob("*.csv"))):
    part = pd.read_csv(path, converters={"price": Decimal})
    made = {"id": part.id, "name": part.name.str.upper(), "total": part.price * part.quantity, "file": path.name}
    pd.DataFrame(made).to_csv("out/all.csv", mode="a", header=not number, index=False)
"""


def write_files(count: int) -> None:
    Path("in").mkdir(exist_ok=True)
    for number in range(count):
        rows = (f"{number * 20 + n + 1},item {n},{n + 1}.25,{number % 7 + 1}\n" for n in range(20))
        Path(f"in/{number:06}.csv").write_text("id,name,price,quantity\n" + "".join(rows))


def main() -> None:
    """Here --rows is the number of files, each of 20 rows."""
    chosen = flags(__doc__, rows=2000)
    with scratch_folder():
        Path("loop.tjob").write_text(JOB)
        run = tjob("run", "loop.tjob")
        for count in (chosen.rows // 4, chosen.rows):
            write_files(count)
            seconds, megabytes, _ = measure(run)
            row({"Files": f"{count:,}", "ms a file": f"{seconds / count * 1000:.2f}", "Peak MB": f"{megabytes:.0f}"})
        compare(f"{chosen.rows} files", {"pandas": python(PANDAS), "`tjob run`": run}, chosen.rounds)


if __name__ == "__main__":
    main()
