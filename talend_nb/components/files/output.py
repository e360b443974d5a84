"""What the components that write a file share."""

from dataclasses import dataclass

from talend_nb.components.base import OutputComponent
from talend_nb.components.options import option
from talend_nb.runtime.engine.plan import Sink
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class FileOutput(OutputComponent):
    family = "Files"
    icon = "file-out"

    path: str = option("The file to write. Missing folders are created", kind="path")

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> Sink:
        return self.as_step(self.step_types[0], node=node, input=input, columns=columns)
