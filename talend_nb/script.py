"""What an exported script calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from talend_nb.runtime.control.startup import connect_ahead, tune_garbage_collection


def run_script(job: Mapping[str, Any], argv: Sequence[str] | None = None) -> int:
    """Compiles and runs the job that a script holds, with the flags of `tjob run`. Gives the exit code."""
    tune_garbage_collection()
    connect_ahead(whole=True)
    from talend_nb.job import packed_job
    from talend_nb.language.scripts import from_data
    from talend_nb.runtime.control.command_line import exit_code_of, run_as_told, script_flags

    def run() -> int:
        found = packed_job(*from_data(job))
        flags = script_flags(found.name, argv)
        return run_as_told(flags, lambda choices: found.attempt(found.environment(**choices)))

    return exit_code_of(run)
