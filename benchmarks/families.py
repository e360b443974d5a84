"""A job for each kind of work on rows, beside Polars and pandas. With --rows 1000 it times little but the start."""

from pathlib import Path

from harness import flags, scratch_folder
from jobs import TRIPS, Case, other_interfaces, saving, time_case, write_trips

DRIVERS = 'drivers = tFileInputDelimited(path="drivers.csv")\n'
FEW = 'few = tFilterColumns(trips, columns=["id", "remark"])\n'
BANDS = "bands = tFixedFlowInput():\n    rows:\n        least,below,band\n        0,50,near\n        50,200,far\n"
CHILD = (
    "context:\n    least: int = 0\n{}far = tFilterRow(trips):\n    where km >= context.least\nb = tBufferOutput(far)"
)


def case(ours: str, polars: str, pandas: str) -> Case:
    """Each makes `x`."""
    return Case(ours + saving(x="x"), f"save(x={polars})", f"save(x={pandas})")


CASES = {
    "tFilterRow": case(
        "x = tFilterRow(trips):\n    where km > 150 and remark like '%a%'",
        "trips.filter(c('km') > 150, c('remark').str.contains('a', literal=True))",
        "trips[(trips.km > 150) & trips.remark.str.contains('a', regex=False)]",
    ),
    "tJoin": case(
        DRIVERS + 'x = tJoin(trips, drivers, join="inner"):\n    driver = trips.driver',
        "trips.join(pl.scan_csv('drivers.csv'), on='driver', maintain_order='left')",
        "trips.merge(pd.read_csv('drivers.csv'), on='driver', how='left').dropna(subset='city')",
    ),
    "tUniqRow": case(
        "x = tUniqRow(trips):\n    by driver, km",
        "trips.unique(['driver', 'km'], keep='first', maintain_order=True)",
        "trips.drop_duplicates(['driver', 'km'])",
    ),
    "tUnite": case(
        "far = tFilterRow(trips):\n    where km >= 100\nx = tUnite(far.filter, far.reject)",
        "pl.concat([trips.filter(c('km') >= 100), trips.filter(c('km') < 100)])",
        "pd.concat([trips[trips.km >= 100], trips[trips.km < 100]])",
    ),
    "tReplace": case(
        'x = tReplace(trips):\n    replace(columns="remark", search="[0-9]+", by="#", regex=true)',
        "trips.with_columns(c('remark').str.replace_all('[0-9]+', '#'))",
        "trips.assign(remark=trips.remark.str.replace('[0-9]+', '#', regex=True))",
    ),
    "tConvertType": case(
        'x = tConvertType(trips):\n    km: decimal(8,2)\n    day: varchar "yyyy-MM"',
        "trips.with_columns(c('km').cast(pl.Decimal(8, 2)), c('day').str.to_date('%d.%m.%Y').dt.strftime('%Y-%m'))",
        "trips.assign(km=trips.km * 1.0, day=pd.to_datetime(trips.day, format='%d.%m.%Y').dt.strftime('%Y-%m'))",
    ),
    "tExtractDelimitedFields": case(
        FEW + 'x = tExtractDelimitedFields(few, column="remark", separator=" "):\n    a: varchar\n    b: varchar',
        "trips.select('id', 'remark', x=c('remark').str.split_exact(' ', 1).struct.rename_fields(['a', 'b']))"
        ".unnest('x')",
        "trips[['id', 'remark']].join(trips.remark.str.split(' ', expand=True).set_axis(['a', 'b'], axis=1))",
    ),
    "tNormalize": case(
        FEW + 'x = tNormalize(few, column="remark", separator=" ")',
        "trips.select('id', c('remark').str.split(' ')).explode('remark')",
        "trips[['id']].assign(remark=trips.remark.str.split(' ')).explode('remark')",
    ),
    "tDenormalize": case(
        'few = tFilterColumns(trips, columns=["driver", "remark"])\n'
        'x = tDenormalize(few, column="remark", separator=";")',
        "trips.group_by('driver', maintain_order=True).agg(c('remark').str.join(';'))",
        "trips.groupby('driver', sort=False, as_index=False).remark.agg(';'.join)",
    ),
    "tPivot": case(
        "m = tMap(trips):\n    output o:\n        driver\n        km\n        far = km // 100\n"
        "x = tPivot(m):\n    by driver\n    on far\n    km = sum(km)",
        "trips.with_columns(far=c('km') // 100).group_by('driver', maintain_order=True)"
        ".agg(pl.when((c('far') == n).any()).then(c('km').filter(c('far') == n).sum()).alias(str(n)) for n in (0, 1))",
        "trips.assign(far=trips.km // 100).pivot_table('km', 'driver', 'far', 'sum').reindex(trips.driver.unique())"
        ".astype('Int64').reset_index()",
    ),
    "tIntervalMatch": case(
        BANDS + 'm = tIntervalMatch(trips, bands, column="km", low="least", high="below")\n'
        'x = tFilterColumns(m, columns=["id", "band"])',
        "trips.select('id', band=pl.when(c('km') < 50).then(pl.lit('near')).otherwise(pl.lit('far')))",
        "trips[['id']].assign(band=pd.cut(trips.km, [0, 50, 200], right=False, labels=['near', 'far']))",
    ),
    "tSchemaComplianceCheck": case(
        "x = tSchemaComplianceCheck(trips):\n    remark: varchar(40) not null\n    where km > 0\n"
        "bad = tFilterRow(x.reject):\n    where km > 0",
        "trips.filter(c('remark').str.len_chars() <= 40, c('km') > 0)",
        "trips[(trips.remark.str.len() <= 40) & (trips.km > 0)]",
    ),
    "A window function": case(
        "x = tMap(trips):\n    output o:\n        id\n        n = row_number() over (partition by driver)",
        "trips.select('id', n=c('id').cum_count().over('driver'))",
        "trips[['id']].assign(n=trips.groupby('driver').cumcount() + 1)",
    ),
    "tSQL": case(
        "x = tSQL(trips):\n    SELECT km, count(DISTINCT driver) AS n FROM trips GROUP BY km ORDER BY km",
        "trips.group_by('km').agg(n=c('driver').n_unique()).sort('km')",
        "trips.groupby('km', as_index=False).agg(n=('driver', 'nunique'))",
    ),
    "tJavaRow": case(
        'x = tJavaRow(trips):\n    output_row.size = input_row.km >= 100 ? "far " + input_row.id : "near";',
        "trips.with_columns(size=pl.when(c('km') >= 100).then('far ' + c('id').cast(str)).otherwise(pl.lit('near')))",
        "trips.assign(size=('far ' + trips.id.astype(str)).where(trips.km >= 100, 'near'))",
    ),
    "tPythonRow": case(
        FEW + 'x = tPythonRow(few):\n    df["remark"] = df["remark"].str.upper()',
        "trips.select('id', c('remark').str.to_uppercase())",
        "trips[['id']].assign(remark=trips.remark.str.upper())",
    ),
    "tHashOutput, tHashInput": case(
        "kept = tHashOutput(trips)\nx = tHashInput(source=kept)\nOnSubjobOk trips -> x",
        "trips.collect().lazy()",
        "trips",
    ),
    "tRunJob": Case(
        'x = tRunJob(job="child.tjob"):\n    least = 100' + saving(x="x"),
        "save(x=read('trips.csv').filter(c('km') >= 100))",
        "save(x=read('trips.csv').query('km >= 100'))",
        file=None,
    ),
    "tFileCopy, after a trigger": Case(
        'again = tFileCopy(path="out/x.csv", destination="out", rename="y.csv")\nOnSubjobOk trips -> again'
        + saving(x="trips"),
        *["save(x=trips); import shutil; shutil.copy('out/x.csv', 'out/y.csv')"] * 2,
    ),
    "tRowGenerator": Case(
        "x = tRowGenerator(rows={rows}):\n    id = n\n    name = 'row ' || n" + saving(x="x"),
        "save(x=pl.LazyFrame().select(id=pl.int_range(1, {rows} + 1)).with_columns(name='row ' + c('id').cast(str)))",
        "ids = pd.Series(range(1, {rows} + 1)); save(x=pd.DataFrame(dict(id=ids, name='row ' + ids.astype(str))))",
        file=None,
    ),
    "tFlowMeter, with a catcher": case(
        "x = tFlowMeter(trips)\nmeters = tFlowMeterCatcher()\nshow = tLogRow(meters)", "trips", "trips"
    ),
}


def main() -> None:
    """A quick run leaves out the small size, and the other interfaces."""
    given = flags(__doc__, rows=2_000_000)
    with scratch_folder():
        for rows in (given.rows,) if given.quick else dict.fromkeys((1000, given.rows)):
            write_trips(rows)
            Path("child.tjob").write_text(CHILD.format(TRIPS.format(file="trips.csv")))
            for name, one in CASES.items():
                if given.only in name:
                    more = dict if given.quick else other_interfaces
                    time_case(f"{name}, {rows:,} rows", one.on(rows), given.rounds, more)


if __name__ == "__main__":
    main()
