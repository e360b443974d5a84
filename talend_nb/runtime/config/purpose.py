"""What a job is compiled and started for."""

from __future__ import annotations

from enum import Enum


class Purpose(Enum):
    RUN = "run"
    """The only one that writes, prints or logs. The others leave out every step that is not harmless."""
    CHECK = "check"
    EXPORT = "export"
    OFFLINE_CHECK = "offline check"
    """A check that looks at no file and no server."""
    PREVIEW = "preview"
    COMPONENT_TEST = "component test"
    JOB_TEST = "job test"
    """One that expects an error, and so runs the whole job."""

    @property
    def is_test(self) -> bool:
        return self in (Purpose.COMPONENT_TEST, Purpose.JOB_TEST)

    @property
    def is_partial(self) -> bool:
        """Whether the Plan ends with the ports that are watched, and has the errors of only their subjobs."""
        return self in (Purpose.PREVIEW, Purpose.COMPONENT_TEST)

    @property
    def waits_for_data(self) -> bool:
        """Whether a subjob whose columns come from data that is not there yet is built when its turn comes."""
        return self in (Purpose.RUN, Purpose.JOB_TEST)

    @property
    def partial(self) -> Purpose:
        """For looking at one port on the way."""
        return Purpose.COMPONENT_TEST if self.is_test else Purpose.PREVIEW

    @property
    def whole(self) -> Purpose:
        """For the earlier subjobs and the child jobs, which are needed whole."""
        return {Purpose.PREVIEW: Purpose.CHECK, Purpose.COMPONENT_TEST: Purpose.JOB_TEST}.get(self, self)
