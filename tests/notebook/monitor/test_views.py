from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from talend_nb.notebook.monitor.views import overview
from talend_nb.runtime.log.journal import log_path
from tests.support import tjob, write


def test_the_errors_of_the_last_24_hours_are_counted_apart_from_earlier_ones():
    tjob("run", write("j.tjob", 'each = tLoop(to=4)\nw = tWarn(message="x")\nIterate each -> w'))
    with duckdb.connect(log_path(Path.cwd())) as log:
        for row, minutes in enumerate([-2, -1, 1, 2]):
            moment = datetime.now() - timedelta(days=1, minutes=minutes)
            log.execute("UPDATE logcatcher SET moment = ? WHERE rowid = ?", [moment, row])
    view = overview(log_path(Path.cwd()))
    since = datetime.fromisoformat(view["now"]) - timedelta(days=1)
    assert sum(one["count"] for one in view["errors"]) == 4
    assert sum(one["count"] for one in view["errors"] if datetime.fromisoformat(one["latest"]) >= since) == 2
