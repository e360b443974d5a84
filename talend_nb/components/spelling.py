"""Options that say how text spells values, for all components that read or write such text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from talend_nb.components.base import OutputComponent, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, suggest
from talend_nb.runtime.types.schema import FLOATS, Column, kind
from talend_nb.runtime.types.spelling import scale_of

Floats = Literal["shortest", "java", "java_plain"]


def floats_option() -> Any:
    return option(
        "How floats are written: shortest uses the fewest digits, java gives 1.0E7, java_plain has no exponent",
        "shortest",
    )


def require_columns(site: Site, option: str, names: Iterable[str], columns: Sequence[Column], what: str) -> None:
    known = [column.name for column in columns]
    for name in (name for name in names if name not in known):
        raise DefinitionError(f'there is no {what} "{name}"', site.span_of(option), suggest(name, known, f"{what}s"))


@dataclass(frozen=True, kw_only=True)
class ReadsValues:
    decimal_separator: Literal[".", ","] | None = option(
        'The decimal mark: "." for 1.5, "," for 1,5. Detected in a file if not given', None
    )
    thousands_separator: str | None = option('Text to remove from numbers, such as "," for 1,000', None, fixed=True)
    dates: Literal["strict", "lenient"] = option(
        "For a date such as 30 February: strict makes it a bad row, lenient rolls it over into March", "strict"
    )
    spelling: Literal["usual", "java"] = option(
        "How text becomes numbers and booleans: usual accepts common formats, java reads exactly as Talend does",
        "usual",
    )


@dataclass(frozen=True, kw_only=True)
class RoundsValues:
    scales: tuple[str, ...] = option(
        'Decimal places to round or pad columns to, such as ["amount:2"]', (), check=scale_of, fixed=True
    )

    def check_scales(self, site: Site, columns: Sequence[Column]) -> None:
        exact = [column for column in columns if kind(column.type) == "number" and column.type not in FLOATS]
        require_columns(site, "scales", dict(map(scale_of, self.scales)), exact, "decimal column")


@dataclass(frozen=True, kw_only=True)
class PrintsValues(RoundsValues):
    decimal_separator: Literal[".", ","] = option('The decimal mark: "." for 1.5, "," for 1,5', ".")
    thousands_separator: str = option('Text to put between thousands, such as "," for 1,000', "")
    floats: Floats = floats_option()


@dataclass(frozen=True, kw_only=True)
class TextOutput(PrintsValues, OutputComponent):
    def build(self, site: Site) -> Ports:
        self.check_scales(site, site.input.columns)
        return super().build(site)
