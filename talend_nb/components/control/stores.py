"""Keeping rows for a later subjob, or for a parent job."""

from dataclasses import dataclass, replace

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, Unusable, suggest
from talend_nb.runtime.engine.stores import BUFFER, Keep, Recall
from talend_nb.runtime.types.date_patterns import common_pattern
from talend_nb.runtime.types.schema import Column

_HASH = """
    orders = tFileInputDelimited(path="orders.csv")
    kept = tHashOutput(orders)
    again = tHashInput(source=kept)
    show = tLogRow(again)
    OnSubjobOk orders -> again
"""
_BUFFER = """
    orders = tFileInputDelimited(path="orders.csv")
    result = tBufferOutput(orders)
    again = tBufferInput()
    OnSubjobOk orders -> again
"""


def _keep(site: Site, store: str, append: bool) -> Ports:
    columns = site.input.columns
    _, earlier = site.job.stores.get(store, (store, columns))
    if [(c.name, c.type) for c in earlier] != [(c.name, c.type) for c in columns]:
        hint = f"Those are: {', '.join(f'{c.name}: {c.type}' for c in earlier)}."
        raise DefinitionError(
            "these rows have other columns than those that they are added to", site.node.type_span, hint
        )
    site.job.stores[store] = site.job.stores[site.name] = (
        store,
        tuple(
            replace(old, pattern=common_pattern(old.type, [old.pattern, new.pattern]), key=False, nullable=True)
            for old, new in zip(earlier, columns, strict=True)
        ),
    )
    if not site.job.previewing:
        site.wiring.add(Keep(site.name, site.wiring.tap(site.input), store=store, append=append))
    return {"main": site.input}


def _store_of(site: Site, option_name: str, name: str | None) -> tuple[str, tuple[Column, ...]]:
    known = [key for key in site.job.stores if key != BUFFER]
    actual = site.scope.owners.get(name, name) if name else known[0] if len(known) == 1 else None
    if actual and actual in site.job.stores and actual not in (port.partition(".")[0] for port in site.wiring.ports):
        return site.job.stores[actual]
    if actual in site.job.broken or (not name and site.job.broken):
        raise Unusable(site.name)
    problem = f'no tHashOutput "{name}" runs in a subjob before this one' if name else f"{option_name}= is needed here"
    hint = suggest(name or "", known, "earlier ones") or "Join the two with OnSubjobOk."
    raise DefinitionError(problem, site.span_of(option_name), hint)


@dataclass(frozen=True, kw_only=True)
class HashOutput(Component):
    """Keep rows for a tHashInput in a later subjob. Many rows move to a temporary file."""

    talend_name = "tHashOutput"
    family = "Iteration"
    icon = "store"
    example = _HASH

    append: bool = option("In a loop, add to the rows of earlier iterations instead of replacing them", True)
    link: str | None = option("An earlier tHashOutput to add the rows to", None, fixed=True)

    def build(self, site: Site) -> Ports:
        return _keep(site, _store_of(site, "link", self.link)[0] if self.link else site.name, self.append)


@dataclass(frozen=True, kw_only=True)
class HashInput(Component):
    """Give the rows that a tHashOutput has kept."""

    talend_name = "tHashInput"
    family = "Iteration"
    icon = "store"
    input_count = (0, 0)
    spellings = dict.fromkeys(("link", "from", "hash", "name"), "source")
    example = _HASH

    source: str | None = option(
        "The tHashOutput to read. Needed if there are several", None, kind="component", fixed=True
    )
    clear: bool = option("Discard the stored rows after reading them", False)

    def build(self, site: Site) -> Ports:
        store, columns = _store_of(site, "source", self.source)
        return {"main": site.wiring.start(Recall(site.name, store=store, columns=columns, clear=self.clear), columns)}


@dataclass(frozen=True, kw_only=True)
class BufferOutput(Component):
    """Return rows to the tRunJob that runs this job."""

    talend_name = "tBufferOutput"
    family = "Reuse"
    icon = "store"
    example = _BUFFER

    def build(self, site: Site) -> Ports:
        return _keep(site, BUFFER, append=True)


@dataclass(frozen=True, kw_only=True)
class BufferInput(Component):
    """Give the rows that this job's tBufferOutput has had so far."""

    talend_name = "tBufferInput"
    family = "Reuse"
    icon = "store"
    input_count = (0, 0)
    example = _BUFFER

    def build(self, site: Site) -> Ports:
        if BUFFER not in site.job.stores:
            raise DefinitionError("no tBufferOutput runs before this subjob", site.node.type_span)
        _, columns = site.job.stores[BUFFER]
        return {"main": site.wiring.start(Recall(site.name, store=BUFFER, columns=columns), columns)}
