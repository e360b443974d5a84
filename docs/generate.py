"""Writes components.md from the component classes."""

import inspect
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from talend_nb.components.base import Component
from talend_nb.components.options import OptionSpec, options_of
from talend_nb.components.registry import all_components
from talend_nb.language.printer import print_value

PAGE = Path(__file__).with_name("components.md")


def option_table(specs: list[OptionSpec]) -> str:
    rows = ["| Option | Default | Meaning |", "|---|---|---|"]
    for spec in specs:
        default = "" if spec.default in (None, ()) else f"`{print_value(spec.default)}`"
        choices = f" ({', '.join(f'`{choice}`' for choice in spec.choices)})" if spec.choices else ""
        cells = (f"`{spec.name}`", "required" if spec.required else default, spec.help + choices)
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(rows)


def entry(component: type[Component]) -> Iterator[str]:
    yield f"### {component.talend_name}"
    yield inspect.cleandoc(component.__doc__ or "")
    yield f"```tjob\n{textwrap.dedent(component.example).strip()}\n```"
    facts = {"Also called": component.aliases, "Ports": component.port_roles(()), "Keys": component.keys}
    yield " ".join(f"{title}: {', '.join(f'`{name}`' for name in names)}." for title, names in facts.items() if names)
    if own := [spec for name, spec in options_of(component).items() if name not in options_of(Component)]:
        yield option_table(own)
    for keyword, options in component.sections.items():
        if options:
            yield f"Options of `{keyword}`:\n\n{option_table(list(options_of(options).values()))}"


def reference() -> str:
    ours = {found for found in all_components().values() if found.__module__.startswith("talend_nb.")}
    ordered = sorted(ours, key=lambda component: (component.family, component.talend_name))
    families = {family: list(members) for family, members in groupby(ordered, lambda component: component.family)}
    index = "\n".join(
        f"| {family} | {', '.join(f'[{c.talend_name}](#{c.talend_name.lower()})' for c in members)} |"
        for family, members in families.items()
    )
    parts = ["# Components", "<!-- Written by generate.py. -->", f"| Family | Components |\n|---|---|\n{index}"]
    parts += ["Every component takes these options:", option_table(list(options_of(Component).values()))]
    for family, members in families.items():
        parts += [f"## {family}", *(part for component in members for part in entry(component) if part)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
