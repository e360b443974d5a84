"""The casts that Spark does as DuckDB does. Reading text, and writing fractions or dates, are not among them."""

from talend_nb.expressions.types import DOUBLE_DIGITS
from talend_nb.runtime.types.schema import FLOATS, decimal_digits, exact_digits
from talend_nb.spark.expressions.terms import WHOLE, NotNative, SparkTerm, Translator, attempted, combined, native_type


def cast(work: Translator, value: SparkTerm, target: str) -> SparkTerm:
    source, plain = value.type, f"CAST({value} AS {native_type(target)})"
    if source == target or always_fits(source, target):
        return combined(plain, target, [value])
    have, want = exact_digits(source), exact_digits(target)
    if have and want and target != "hugeint":
        value = work.held(value)
        rounded = f"round({value}, 0)" if have[1] and target in WHOLE else value  # Spark would cut the fraction off
        return attempted(work, f"try_cast({rounded} AS {native_type(target)})", target, value)
    if source in FLOATS and target in WHOLE:
        value = work.held(value)
        whole = f"CASE WHEN {value} < {2**63}D THEN rint({value}) END"
        return attempted(work, f"try_cast({whole} AS {native_type(target)})", target, value)
    if have and target == "double" and have[0] <= 18:
        return _as_double(work.held(value), have[1])
    raise NotNative(f"a cast from {source} to {target}")


def always_fits(source: str, target: str) -> bool:
    have, want = exact_digits(source), decimal_digits(target)
    if have and want and source != "hugeint":
        return have[1] <= want[1] and have[0] - have[1] <= want[0] - want[1]
    if target == "varchar":
        return source in (*WHOLE, "boolean")
    if target == "double" and have and have[0] <= DOUBLE_DIGITS:
        return True
    return (
        (source in WHOLE and target in (*WHOLE[WHOLE.index(source) :], "hugeint", *FLOATS))
        or (source.startswith("timestamp_") and target == "timestamp")
        or (source == "boolean" and target in WHOLE)
        or (source, target) in (("float", "double"), ("timestamp", "date"), ("date", "timestamp"))
    )


def _as_double(value: SparkTerm, scale: int) -> SparkTerm:
    """Past 53 bits, DuckDB converts the whole part and the fraction each by itself."""
    whole = f"({value} div 1)"
    parts = f"CAST({whole} AS DOUBLE) + CAST(({value} % 1) * {10**scale}BD AS DOUBLE) / {10**scale}D"
    exact = f"abs({value}) <= {2**53}E-{scale}BD"
    return combined(f"CASE WHEN {exact} THEN CAST({value} AS DOUBLE) ELSE {parts} END", "double", [value])
