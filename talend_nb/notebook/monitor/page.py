"""The console as one page that needs no server and no network."""

from __future__ import annotations

import json
from importlib.resources import files
from pathlib import Path

from talend_nb.notebook.monitor.views import details, overview
from talend_nb.notebook.scene.svg import THEME

MOST_DETAILS = 200
SCRIPT = (files(__package__) / "monitor.js").read_text(encoding="utf-8")
STYLE = THEME + (files(__package__) / "monitor.css").read_text(encoding="utf-8")


def page(log: Path) -> str:
    view = overview(log)
    view["details"] = details(log, [run["run_id"] for run in view["runs"][:MOST_DETAILS]])
    data = json.dumps(view).replace("<", "\\u003c")  # so that no message can end the script
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Job runs</title>
<style>body {{ max-width: 1200px; margin: 24px auto; padding: 0 16px }}
{STYLE}</style>
<body>
<script type="module">{SCRIPT}
mount(document.body).show({data});
</script>
</html>
"""
