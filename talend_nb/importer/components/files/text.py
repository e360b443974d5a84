"""Delimited files, and others that are read by the line or whole."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from talend_nb.errors import JobError
from talend_nb.importer.components.files import text_options
from talend_nb.importer.components.files.text_options import Options
from talend_nb.importer.studio.java import literal_text, quoted
from talend_nb.importer.studio.part import Part, imports, key_of
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Clause, Code, Field, Input, Value
from talend_nb.runtime.java.regex import regex
from talend_nb.runtime.types import sql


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
        "limit": text_options.limit(part),
        "line_end": None if line_end in (r"\n", r"\r\n") else line_end,
        "blank_rows": "skip_empty" if part.flag("REMOVE_EMPTY_ROW", True) else "keep",
        **text_options.decoding(part),
    }


@imports("tFileInputDelimited")
def delimited_input(part: Part) -> None:
    csv, (columns, schema) = part.flag("CSV_OPTION"), text_options.declared(part)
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
        **text_options.trimming(part),
        **text_options.reading(part),
        **text_options.failing(part),
    )
    text_options.has_rows(part)


@imports("tFileOutputDelimited")
def delimited_output(part: Part) -> None:
    """With the CSV options, rows end in a line feed on every system."""
    csv, path, printing = part.flag("CSV_OPTION"), text_options.target(part), text_options.printing(part)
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
        on_empty=text_options.on_empty(part),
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
    _write(part, 1, encoding=part.encoding(), on_missing=text_options.failing(part)["on_missing"])


key_of("tFileInputRaw", "FILENAME_PATH", lambda part: part.java("FILENAME"))


@imports("tFileInputProperties")
def properties_input(part: Part) -> None:
    """Keys come in the order of the file."""
    part.allow("FILE_FORMAT", "PROPERTIES_FORMAT")
    _write(part, 2, encoding=part.encoding("ISO-8859-1"))


def widths(part: Part) -> Value:
    if part.flag("ADVANCED_OPTION"):
        return ",".join(row.get("SIZE", "").strip('" ') for row in part.rows("FORMATS"))
    pattern = part.text("PATTERN")
    return pattern.rstrip(", ") if isinstance(pattern, str) else pattern


def unpadded(part: Part, fields: Sequence[Field], trims: bool) -> dict[str, str]:
    """Java that takes off the padding that the advanced formats name. Only text can wait until it has been cut."""
    sources = {}
    for field, row in zip(fields, part.rows("FORMATS") if part.flag("ADVANCED_OPTION") else (), strict=False):
        padding, side = row.get("PADDING_CHAR", "' '"), row.get("ALIGN", "-1")
        if padding != "' '" or not trims:
            if field.type != "varchar":
                part.refuse("FORMATS")
            side = {"'L'": "-1", "'C'": "0", "'R'": "1"}.get(side, side)
            sources[field.name] = f"TalendString.talendTrim({field.name}, {padding}, {side})"
    return sources


@imports("tFileInputPositional")
def positional_input(part: Part) -> None:
    part.ignore("PROCESS_LONG_ROW UNCOMPRESS")
    columns, schema = text_options.declared(part)
    trimming = text_options.trimming(part)
    part.write(
        columns,
        path=part.text("FILENAME"),
        **schema,
        widths=widths(part),
        header=part.number("HEADER"),
        long_lines="cut",
        empty_text=True,
        **lines(part, part.separator("ROWSEPARATOR")),
        **trimming,
        **text_options.reading(part),
        on_error=part.on_error(),
    )
    text_options.has_rows(part, sources=unpadded(part, part.fields(), trimming["trim"]))


@imports("tFileOutputPositional")
def positional_output(part: Part) -> None:
    """A value with a line break in it fails the job."""
    printing, rows = text_options.printing(part), part.rows("FORMATS")
    words = {"L": "left", "R": "right", "C": "center", "M": "center", "A": "all"}

    def each(name: str, meanings: Mapping[str, str]) -> tuple[str, ...]:
        given = [literal_text(row.get(name, "")) or row.get(name, "") for row in rows]
        return tuple(meanings.get(one, one) for one in (given[:1] if len(set(given)) == 1 else given))

    part.write(
        path=text_options.target(part),
        widths=",".join(row.get("SIZE", "").strip('" ') for row in rows),
        align=each("ALIGN", words),
        padding=each("PADDING_CHAR", {}),
        keep=each("KEEP", words),
        header=part.flag("INCLUDEHEADER"),
        append=part.flag("APPEND"),
        line_end=part.separator("ROWSEPARATOR"),
        encoding=part.encoding(),
        encoding_errors="replace",
        **printing,
    )


@imports("tFileInputRegex")
def regex_input(part: Part) -> None:
    """A line gives one row at most."""
    part.ignore("IGNORE_ERROR_MESSAGE")
    columns, schema = text_options.declared(part)
    pattern = part.literal("REGEX")
    try:
        pattern = "(?a)" + regex(pattern).python.pattern
    except JobError:
        part.refuse("REGEX")
    part.write(
        columns,
        path=part.text("FILENAME"),
        **schema,
        regex=pattern if pattern.isprintable() else Code(quoted(pattern)),
        header=part.number("HEADER"),
        columns="position",
        **lines(part, part.separator("ROWSEPARATOR")),
        **text_options.reading(part),
        on_error=part.on_error(),
    )
    text_options.has_rows(part)


@imports("tFileOutputRaw")
def raw_output(part: Part) -> None:
    """A file that cannot be written always fails the job."""
    part.ignore("DIE_ON_ERROR")
    content = next(iter(part.input.fields), Field("content"))
    if content.type != "varchar":
        part.refuse("SCHEMA", "only text can be written")
    filled = part.add("filled", "tFilterRow", [part.input.ref], [Clause("where", Code(f"{content.name} != null"))])
    last = f"SELECT * FROM (SELECT last({sql.name(content.name)}) AS content FROM {filled}) WHERE content NOT NULL"
    part.write(
        inputs=[Input(part.add("last", "tSQL", [Input(filled)], last))],
        becomes="tFileOutputDelimited",
        path=part.text("FILENAME"),
        header=False,
        quoting="none",
        line_end="",
        encoding=part.encoding(),
        encoding_errors="replace",
    )
    for wire in part.outputs:
        part.draft.feeds[wire] = replace(part.input, link=wire.name)
