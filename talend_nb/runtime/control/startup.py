"""Shortens the start of a process that exists only to run one command. Starting is most of a small job's time."""

import atexit
import gc
import threading
from contextlib import suppress


def tune_garbage_collection() -> None:
    """Called before the large libraries are imported."""
    gc.set_threshold(200_000)  # imports and rows make many objects and few cycles
    atexit.register(gc.freeze)  # or leaving walks through every object once more


def connect_ahead(whole: bool = False) -> None:
    """Starts the DuckDB instances of the job and of the log on another core, while Python goes on importing.

    That for `whole` tables is worth it only if there is also a job to compile meanwhile.
    """
    import duckdb

    from talend_nb.errors import JobError
    from talend_nb.runtime.config.settings import Settings
    from talend_nb.runtime.duck.cursors import Cursor
    from talend_nb.runtime.log.file import log_instance

    def start() -> None:
        with suppress(duckdb.Error, JobError):  # whoever needs an instance meets the error again
            Cursor().close()
            log_instance()
            if whole:
                settings = Settings()
                Cursor(purpose="whole", threads=settings.threads, memory_limit=settings.memory_limit).close()

    threading.Thread(target=start, name="tjob-start").start()
