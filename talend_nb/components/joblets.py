"""The components that stand for a joblet, and for its inputs inside it. They are not in the palette."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from talend_nb.components.base import Component, Ports, Site
from talend_nb.runtime.engine.plan import Marker


@dataclass(frozen=True, kw_only=True)
class JobletUse(Component):
    """Run the components of a joblet."""

    talend_name = "joblet"
    listed = False
    family = "Reuse"
    icon = "joblet"
    example = ""
    input_count = (0, 0)
    ports = ()
    keys = {}

    def build(self, site: Site) -> Ports:
        """By now its inputs are the flows that the joblet puts out, under the names of its ports."""
        if not self.ports:
            site.wiring.add(Marker(site.name))
        return site.inputs


@cache
def joblet_use(name: str, inputs: int, ports: tuple[str, ...]) -> type[Component]:
    declared = {"talend_name": name, "input_count": (inputs, inputs), "ports": ports, "__doc__": JobletUse.__doc__}
    return type(name, (JobletUse,), {**declared, "keys": {"NB_LINE": "int"} if ports else {}})


@dataclass(frozen=True, kw_only=True)
class JobletInput(Component):
    """The rows that the joblet is given."""

    talend_name = "INPUT"
    listed = False
    family = "Reuse"
    icon = "joblet"
    example = ""
    input_count = (0, 0)

    def build(self, site: Site) -> Ports:
        return {"main": site.input}
