"""Data frames from the notebook."""

from dataclasses import dataclass

from talend_nb.components.base import Site
from talend_nb.components.inputs import InputComponent
from talend_nb.components.options import option
from talend_nb.runtime.formats.frames import ReadFrame
from talend_nb.runtime.values.inference import Inferred


@dataclass(frozen=True, kw_only=True)
class DataFrameInput(InputComponent):
    """Read a pandas, Polars or Arrow frame from the notebook.

    Outside a notebook, give it with `job.run(inputs={"df": frame})` or `--input df=FILE`.
    """

    talend_name = "tDataFrameInput"
    family = "Rows"
    icon = "table"
    step_types = (ReadFrame,)
    example = 'frame = tDataFrameInput(name="df")'

    name: str = option('The Python variable that holds the data frame, such as "df"')

    def infer(self, step: ReadFrame, site: Site) -> Inferred:
        return step.infer(site.job.environment)
