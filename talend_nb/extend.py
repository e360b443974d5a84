"""All that a package which adds components may import. These names stay; the modules behind them may move."""

from talend_nb.components.base import Component, OutputComponent, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DataError, DefinitionError, JobError
from talend_nb.expressions import trees
from talend_nb.importer.studio.part import Part, imports
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import SerialSource, Sink, Source, Writer
from talend_nb.runtime.types.schema import Column

__all__ = [
    "Column",
    "Component",
    "DataError",
    "DefinitionError",
    "JobError",
    "OutputComponent",
    "Part",
    "Pass",
    "Ports",
    "SerialSource",
    "Sink",
    "Site",
    "Source",
    "Writer",
    "imports",
    "option",
    "trees",
]
