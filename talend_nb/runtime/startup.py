"""Shortens the start of a process that exists only to run one command. Starting is most of a small job's time."""

import atexit
import gc
import threading
from contextlib import suppress


def hurry() -> None:
    """Called before the large libraries are imported."""
    gc.set_threshold(200_000)  # imports and rows make many objects and few cycles
    atexit.register(gc.freeze)  # or leaving walks through every object once more


def connect_ahead() -> None:
    """Starts the DuckDB instances of the job and of the log on another core, while Python goes on importing."""
    import duckdb

    from talend_nb.runtime.database import Cursor
    from talend_nb.runtime.log.file import log_instance

    def start() -> None:
        with suppress(duckdb.Error):  # whoever needs an instance meets the error again
            Cursor().close()
            log_instance()

    threading.Thread(target=start, name="tjob-start").start()
