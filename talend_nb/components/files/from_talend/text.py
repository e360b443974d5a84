"""Delimited files, and others that are read by the line or whole."""

from __future__ import annotations

from typing import Any

from talend_nb.components.files.from_talend import spelling
from talend_nb.components.files.from_talend.spelling import Options
from talend_nb.model.values import Field, Value
from talend_nb.studio.java import literal_text
from talend_nb.studio.part import Part, imports
from talend_nb.studio.settings import joined


def _quoting(part: Part) -> Options:
    """Whatever the escape is set to, it is a backslash or else a doubled quote."""
    escape = "backslash" if part.literal("ESCAPE_CHAR", '"') == "\\" else None
    return {"quote": part.literal("TEXT_ENCLOSURE", '"')[:1], "escape": escape}


def _separator(part: Part) -> Value:
    """With the CSV options, only its first character counts."""
    text = literal_text(part.java("FIELDSEPARATOR")) if part.flag("CSV_OPTION") else None
    return text[0].replace("\t", r"\t") if text else part.separator("FIELDSEPARATOR")


def lines(part: Part, line_end: Value) -> Options:
    return {
        "footer": part.number("FOOTER"),
        "limit": spelling.limit(part),
        "line_end": None if line_end in (r"\n", r"\r\n") else line_end,
        "blank_rows": "skip_empty" if part.flag("REMOVE_EMPTY_ROW", True) else "keep",
        **spelling.decoding(part),
    }


@imports("tFileInputDelimited")
def delimited_input(part: Part) -> None:
    csv, (columns, schema) = part.flag("CSV_OPTION"), spelling.declared(part)
    part.ignore("UNCOMPRESS SPLITRECORD")
    ending = part.separator("CSVROWSEPARATOR" if csv else "ROWSEPARATOR")
    part.write(
        columns,
        path=part.text("FILENAME"),
        **schema,
        separator=_separator(part),
        header=0,
        skip=part.number("HEADER"),
        **({**_quoting(part), "bad_quotes": "forgive"} if csv else {"quote": ""}),
        ragged="exact" if part.flag("CHECK_FIELDS_NUM") else "pad_null" if csv else "pad",
        empty_text=True,
        **lines(part, None if csv and ending == r"\r" else ending),
        **spelling.trimming(part),
        **spelling.reading(part),
        **spelling.failing(part),
    )
    spelling.has_rows(part)


@imports("tFileOutputDelimited")
def delimited_output(part: Part) -> None:
    """With the CSV options, rows end in a line feed on every system."""
    csv, path, printing = part.flag("CSV_OPTION"), spelling.target(part), spelling.printing(part)
    own_ending = not (part.flag("OS_LINE_SEPARATOR_AS_ROW_SEPARATOR", True) and csv)
    append, must_be_new = part.flag("APPEND"), part.flag("FILE_EXIST_EXCEPTION")
    if part.flag("COMPRESS") and not append:
        path = f"{path.rpartition('.')[0]}.zip" if isinstance(path, str) and "." in path[-5:] else joined(path, ".zip")
    part.write(
        path=path,
        separator=_separator(part),
        header=part.flag("INCLUDEHEADER"),
        **({"quoting": "fields", **_quoting(part)} if csv else {"quoting": "none"}),
        line_end=part.separator("CSVROWSEPARATOR" if csv else "ROWSEPARATOR") if own_ending else None,
        encoding=part.encoding(),
        encoding_errors="replace",
        append=append,
        check_append=not append,
        on_exists="fail" if must_be_new and not append else None,
        on_empty=spelling.on_empty(part),
        split_every=part.number("SPLIT_EVERY") if part.flag("SPLIT") else None,
        **printing,
    )


def _write(part: Part, count: int, **options: Any) -> None:
    """For a reader that gives so many columns of text, which go to the first of the schema."""
    fields = [Field(field.name, "varchar") for field in part.fields()[:count]]
    part.write(fields, path=part.text("FILENAME"), **options, columns="position")
    part.gives(fields)


@imports("tFileInputFullRow")
def full_row_input(part: Part) -> None:
    _write(part, 1, header=part.number("HEADER"), **lines(part, part.separator("ROWSEPARATOR")))


@imports("tFileInputRaw")
def raw_input(part: Part) -> None:
    part.ignore("AS_STRING")
    _write(part, 1, encoding=part.encoding(), on_missing=spelling.failing(part)["on_missing"])


@imports("tFileInputProperties")
def properties_input(part: Part) -> None:
    """Keys come in the order of the file."""
    if part.raw("FILE_FORMAT") not in ("", "PROPERTIES_FORMAT"):
        part.refuse("FILE_FORMAT")
    _write(part, 2, encoding=part.encoding("ISO-8859-1"))
