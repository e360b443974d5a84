"""Workbooks."""

from __future__ import annotations

from talend_nb.importer.components.files import text_options
from talend_nb.importer.studio.items import Row
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Value
from talend_nb.runtime.types.schema import kind


def _letters(number: int) -> str:
    return (_letters((number - 1) // 26) if number > 26 else "") + chr(65 + (number - 1) % 26)


def _whole(part: Part, name: str, default: int) -> int:
    number = part.number(name)
    if not isinstance(number, int | None):
        part.refuse(name)
    return number if isinstance(number, int) and number >= default else default


def _sheet(part: Part, row: Row) -> Value:
    """Talend counts sheets from 0."""
    java = row.get("SHEETNAME", "").strip()
    if java.isdecimal():
        return str(int(java) + 1)
    name = part.as_text(java) or ""
    if isinstance(name, str) and part.draft.variables.get(java.removeprefix("context.")) == "int":
        part.refuse("SHEETLIST")
    return joined("/", name, "/") if row.get("USE_REGEX") == "true" else name


def _date_texts(part: Part) -> tuple[str, ...]:
    texts = [field.name for field in part.fields() if field.type == "varchar"]
    converts, rows = part.flag("CONVERTDATETOSTRING"), part.rows("DATESELECT")
    if not part.flag("VERSION_2007"):
        return tuple(f"{name}:dd-MM-yyyy" for name in texts)
    ticked = (row for row in rows if converts and row.get("CONVERTDATE") == "true")
    patterns = {row.get("SCHEMA_COLUMN"): literal_text(row.get("PATTERN", "")) for row in ticked}
    if not all(patterns.values()):
        part.refuse("DATESELECT")
    return tuple(f"{name}:{patterns[name]}" for name in texts if patterns.get(name))


@imports("tFileInputExcel")
def excel_input(part: Part) -> None:
    """Numbers are read as they are stored, also from an .xls file or in event mode, where Talend reads them as they are
    shown. Blank rows after the last filled one are left out, the limit counts rejects, and a missing sheet fails.
    """
    part.ignore("INCLUDE_PHONETICRUNS NOVALIDATE_ON_CELL SUPPRESS_WARN READ_REAL_VALUE CONFIGURE_INFLATION_RATIO")
    columns, schema = text_options.declared(part)
    first, last = _whole(part, "FIRST_COLUMN", 1), _whole(part, "LAST_COLUMN", 0)
    sheets = ("*",) if part.flag("ALL_SHEETS") else tuple(_sheet(part, row) for row in part.rows("SHEETLIST"))
    if not sheets:
        part.refuse("SHEETLIST", "no sheet")
    each, stops = part.flag("AFFECT_EACH_SHEET"), part.flag("STOPREAD_ON_EMPTYROW")
    by_events = part.flag("VERSION_2007") and part.raw("GENERATION_MODE") == "EVENT_MODE"
    several = len(sheets) > 1 or not isinstance(sheets[0], str) or sheets[0][:1] in "*/" if sheets else False
    last = 0 if by_events else last
    part.write(
        columns,
        path=part.text("FILENAME"),
        **schema,
        sheet=sheets[0] if len(sheets) == 1 else sheets,
        range=f"{_letters(first)}:{_letters(last)}" if last else f"{_letters(first)}1" if first > 1 else None,
        header=0,
        skip=part.number("HEADER"),
        footer=None if by_events else part.number("FOOTER") or None,
        stacked=several and (by_events or not each),
        blank_rows=None if by_events else "stop" if stops else "keep",
        limit=text_options.limit(part),
        columns="position",
        date_texts=_date_texts(part),
        **text_options.trimming(part),
        **text_options.reading(part),
        on_error=part.on_error(),
    )
    text_options.has_rows(part)


@imports("tFileOutputExcel")
def excel_output(part: Part) -> None:
    """Fonts and column widths are our own. A number of over 15 digits is written as text, not rounded. A workbook with
    charts or pictures, or an .xls one with formulas, cannot be added to.
    """
    part.ignore("IS_ALL_AUTO_SZIE KEEP_CELL_FORMATING RECALCULATE_FORMULA STREAMING_APPEND USE_SHARED_STRINGS_TABLE")
    fields, path = part.fit(prints=True), text_options.target(part)
    if part.flag("ADVANCED_SEPARATOR") and any(kind(str(field.type)) == "number" for field in fields):
        part.refuse("ADVANCED_SEPARATOR")
    keeps, adds = part.flag("APPEND_FILE"), part.flag("APPEND_SHEET")
    form, cell = "xlsx" if part.flag("VERSION_2007") else "xls", None
    if part.flag("FIRST_CELL_Y_ABSOLUTE"):
        cell = f"{_letters(_whole(part, 'FIRST_CELL_X', 0) + 1)}{_whole(part, 'FIRST_CELL_Y', 0) + 1}"
    part.write(
        path=path,
        sheet=part.text("SHEETNAME"),
        header=part.flag("INCLUDEHEADER"),
        keep_sheets=keeps and not adds,
        append=keeps and adds,
        first_cell=cell,
        format=None if str(path).lower().endswith(f".{form}") else form,
        on_empty=text_options.on_empty(part),
        scales=text_options.scales(part),
    )
