"""Which format a file has, going by its name."""

SUFFIXES = {
    "delimited": (".csv", ".tsv", ".txt"),
    "edifact": (".edi", ".edifact"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "json": (".json", ".jsonl", ".ndjson"),
    "ldif": (".ldif",),
    "parquet": (".parquet", ".pq"),
    "properties": (".properties",),
    "xml": (".xml",),
}
