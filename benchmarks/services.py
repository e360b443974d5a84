"""Reads the pages of a REST service on this machine, beside Polars and pandas, as whole processes."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import flags, scratch_folder
from jobs import Case, other_interfaces, saving, time_case

PAGE_ROWS = 1000
OURS = """
x = tRESTClient(url="{url}/0.json", loop="$.items[*]", next="$.next"):
    id: bigint
    name: varchar"""
PAGES = """
import json, urllib.request
items, link = [], '/0.json'
while link:
    page = json.load(urllib.request.urlopen('{url}' + link))
    items += page['items']
    link = page['next']
save(x={frame}(items))
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def write_pages(rows: int) -> None:
    for start in range(0, rows, PAGE_ROWS):
        end = min(rows, start + PAGE_ROWS)
        items = [{"id": n, "name": f"name {n}"} for n in range(start, end)]
        Path(f"{start}.json").write_text(json.dumps({"items": items, "next": f"/{end}.json" if end < rows else None}))


def main() -> None:
    given = flags(__doc__, rows=1_000_000)
    with scratch_folder() as folder, ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        polars, pandas = (PAGES.format(url=url, frame=frame) for frame in ("pl.LazyFrame", "pd.DataFrame"))
        case = Case(OURS.format(url=url) + saving(x="x"), polars, pandas, file=None)
        for rows in dict.fromkeys((1000, given.rows)):
            write_pages(rows)
            time_case(f"tRESTClient, {rows:,} rows", case, given.rounds, other_interfaces)
        server.shutdown()


if __name__ == "__main__":
    main()
