"""The most usual jobs on millions of rows, beside hand-written Polars and pandas, as whole processes."""

from dataclasses import replace

from harness import flags, scratch_folder
from jobs import QUOTED_REMARK, ROUTE, SORT, TOTALS, time_case, write_trips

IN_JAVA = {
    "tMap(trips)": 'tMap(trips, expressions="java")',
    "where km": "where trips.km",
    "upper(drivers.city)": "StringHandling.UPCASE(drivers.city)",
    "fare * km": "trips.fare.multiply(new BigDecimal(trips.km))",
    "        remark": "        trips.remark",
}


def in_java(text: str) -> str:
    for sql, java in IN_JAVA.items():
        text = text.replace(sql, java)
    return text


CASES = {
    "A lookup, and three routed outputs": ROUTE,
    "The same, in Java": replace(ROUTE, ours=in_java(ROUTE.ours)),
    "The same, with quoted text": replace(ROUTE, file="quoted.csv"),
    "A sort": SORT,
    "An aggregate": TOTALS,
}


def main() -> None:
    given = flags(__doc__, rows=5_000_000)
    with scratch_folder():
        write_trips(given.rows)
        write_trips(given.rows, "quoted.csv", QUOTED_REMARK)
        for name, case in CASES.items():
            if given.only in name:
                time_case(f"{name}, {given.rows:,} rows", case, given.rounds)


if __name__ == "__main__":
    main()
