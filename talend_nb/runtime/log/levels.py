"""Log levels as log4j names them, on top of Python's `logging`."""

from __future__ import annotations

import json
import logging
import sys
from datetime import datetime

from talend_nb.errors import JobError, suggest
from talend_nb.runtime.log.run import Run

logger = logging.getLogger("talend_nb")

TRACE = 5
LEVELS = {"trace": TRACE, "debug": 10, "info": 20, "warn": 30, "error": 40, "fatal": 50, "off": 100}
VARIABLE = "context.log4jLevel"
CONSOLE = "[%(levelname)s] %(message)s"
_NAMES = {number: name.upper() for name, number in LEVELS.items()}
_SPELLINGS = LEVELS | {"warning": LEVELS["warn"], "critical": LEVELS["fatal"], "all": TRACE}


def level_of(name: str) -> int:
    if name.lower() not in _SPELLINGS:
        raise JobError(f'there is no log level "{name}"', hint=suggest(name.lower(), LEVELS, "levels"))
    return _SPELLINGS[name.lower()]


class RunLogger:
    """What one run says. Its level is its own, so that runs on other threads keep theirs."""

    def __init__(self, run: Run, silent: bool = False):
        self.level: int | None = None
        """If None, the logger's level decides."""
        self._run = run
        self._silent = silent

    def wants(self, level: int) -> bool:
        return not self._silent and (logger.isEnabledFor(level) if self.level is None else level >= self.level)

    def say(self, level: int, origin: str, text: str) -> None:
        if not self.wants(level):
            return
        run = self._run
        about = {"job": run.job_name, "context": run.context, "run_id": run.run_id, "origin": origin}
        record = logger.makeRecord(logger.name, level, "", 0, "%s: %s", (origin, text), None, extra=about)
        if level in (TRACE, logging.CRITICAL):
            record.levelname = _NAMES[level]
        if self.level is None or logger.hasHandlers():
            logger.handle(record)
        else:  # Python's last resort shows nothing below a warning
            print(logging.Formatter(CONSOLE).format(record), file=sys.stderr)

    def narrate(self, level: int, origin: str, text: str) -> None:
        """For what the caller learns from the Run anyway, and so hears only on asking for a log."""
        if self.level is not None or logger.isEnabledFor(logging.INFO):
            self.say(level, origin, text)


class JsonLines(logging.Formatter):
    """One object for each record, with the field names of Logstash's event format."""

    def format(self, record: logging.LogRecord) -> str:
        event = {
            "@timestamp": datetime.fromtimestamp(record.created).astimezone().isoformat(timespec="milliseconds"),
            "@version": "1",
            "level": _NAMES.get(record.levelno, record.levelname),
            "logger_name": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(event | {key: getattr(record, key, None) for key in ("job", "context", "run_id", "origin")})


def formatter(layout: str) -> logging.Formatter:
    """`json`, `text`, or a format of the `logging` module. Raises ValueError for anything else."""
    if layout.lower() == "json":
        return JsonLines()
    blanks = dict.fromkeys(("job", "context", "run_id", "origin"), "")
    made = logging.Formatter(CONSOLE if layout.lower() == "text" else layout, defaults=blanks)
    try:
        made.format(logging.makeLogRecord({"levelno": logging.INFO}))
    except TypeError as error:
        raise ValueError(error) from None
    return made
