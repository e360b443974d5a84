"""Everyday Java expressions against the same logic in SQL. Both jobs read a CSV file and must write the same one."""

import duckdb
from harness import compare, flags, scratch_folder

from talend_nb import Job

JOB = """
row1 = tFileInputDelimited(path="in.csv"):
    id: int not null
    name: varchar
    email: varchar
    qty: int
    price: double
    amount: decimal(10,2)
    day: varchar
    code: varchar
m = tMap(row1, expressions="{dialect}"):
    output out:
        row1.id
        {lines}
save = tFileOutputDelimited(m.out, path="out/result.csv")
"""
CASES = {
    "text": [
        (
            'row1.name == null ? "" : StringHandling.UPCASE(row1.name.trim())',
            "CASE WHEN name IS NULL THEN '' ELSE upper(trim(name)) END",
        ),
        ('row1.email.substring(row1.email.indexOf("@") + 1)', "substring(email, strpos(email, '@') + 1)"),
        ('"C-" + row1.id + "-" + StringHandling.LEFT(row1.code, 2)', "'C-' || id || '-' || left(code, 2)"),
        ('row1.code.equals("17") || row1.email.endsWith("org")', "code = '17' OR ends_with(email, 'org')"),
    ],
    "numbers": [
        ("row1.qty == null ? 0 : row1.qty * 2 + 1", "CASE WHEN qty IS NULL THEN 0 ELSE qty * 2 + 1 END"),
        ("Math.round(row1.price * 1.2)", "CAST(round(price * 1.2) AS bigint)"),
        ('row1.amount.multiply(new BigDecimal("1.2")).setScale(2, BigDecimal.ROUND_HALF_UP)', "round(amount * 1.2, 2)"),
        ("Integer.parseInt(row1.code) % 7", "CAST(code AS int) % 7"),
    ],
    "dates": [
        (
            'TalendDate.formatDate("yyyy-MM", '
            'TalendDate.addDate(TalendDate.parseDate("dd/MM/yyyy", row1.day), 1, "MM"))',
            "strftime(strptime(day, '%d/%m/%Y') + INTERVAL 1 MONTH, '%Y-%m')",
        )
    ],
    "patterns": [
        ('row1.email.replaceAll("[^0-9]", "")', "regexp_replace(email, '[^0-9]', '', 'g')"),
        ('row1.email.split("@")[0]', "string_split(email, '@')[1]"),
        ('String.format("%06d", row1.id)', "printf('%06d', id)"),
    ],
}
CASES["all"] = [pair for pairs in CASES.values() for pair in pairs]
DATA = """
COPY (
    SELECT i AS id, if(i % 4 = 0, ' Zoë Lee ', 'customer ' || i % 977) AS name, 'user' || i || '@example.org' AS email,
        nullif(i % 50, 0) AS qty, i % 9973 / 100 AS price, CAST(i % 99991 / 100 AS decimal(10,2)) AS amount,
        strftime(DATE '2020-01-01' + CAST(i % 1500 AS int), '%d/%m/%Y') AS day, i % 1000 AS code
    FROM range({rows}) AS numbers(i)
) TO 'in.csv'
"""


def main() -> None:
    chosen = flags(__doc__, rows=2_000_000)
    with scratch_folder():
        duckdb.sql(DATA.format(rows=chosen.rows))
        for title, pairs in CASES.items():
            if chosen.only in title:
                jobs = {}
                for dialect, side in (("sql", 1), ("java", 0)):
                    lines = "\n        ".join(f"c{number} = {pair[side]}" for number, pair in enumerate(pairs))
                    jobs[dialect] = Job.parse(JOB.format(dialect=dialect, lines=lines), name=title).run
                compare(title, jobs, chosen.rounds)


if __name__ == "__main__":
    main()
