"""The canvas, the static picture and the monitor draw one scene."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import duckdb

from talend_nb.notebook.editor.picture import picture
from talend_nb.notebook.monitor.views import details
from talend_nb.notebook.scene.svg import markup
from tests.notebook.editor.editing import editor_of
from tests.support import job

JOB = """
    names = tFixedFlowInput():
        n = 1
    rows = tFixedFlowInput(repeat=3):
        n = 1
    joined = tMap(rows):
        lookup names:
            n = rows.n
        output out:
            rows.n
    show = tLogRow(joined)
    done = tWarn()
    OnSubjobOk rows -> done
"""
LOG = Path(".tjob/log.duckdb")


def tiles(text):
    """Where each component stands in an SVG image."""
    groups = (one for one in ElementTree.fromstring(text) if one.get("class", "").startswith("box"))
    return {one.find("{*}text").text: tuple(map(int, re.findall(r"-?\d+", one.get("transform")))) for one in groups}


def pictured(text):
    html = picture(editor_of(text).scene(), {}, None, [], "mark")["text/html"]
    return base64.b64decode(re.search(r'base64,([^"]+)', html)[1]).decode()


def monitored(run):
    return markup(details(LOG, [run.run_id])[run.run_id]["graph"])


def test_components_stand_in_the_same_places_everywhere():
    canvas = {node["name"]: (node["x"], node["y"]) for node in editor_of(JOB).scene()["nodes"]}
    assert tiles(pictured(JOB)) == tiles(monitored(job(JOB).run())) == canvas


def test_an_image_file_has_plain_colours_and_keeps_text_that_looks_like_one():
    image = pictured(JOB.replace("tWarn()", "tWarn(label='=\"var(--tj-x)\"')"))
    assert '="var(--tj-x)"' in tiles(image)
    assert '="var(' not in image


def test_a_run_that_logged_only_part_of_a_subjob_is_drawn():
    run = job(JOB).run()
    with duckdb.connect(LOG) as log:
        log.execute("DELETE FROM component_log WHERE component = 'joined'")
    found = tiles(monitored(run))
    assert found.keys() == {"names", "rows", "show", "done"}
    assert len(set(found.values())) == 4


def test_the_parts_of_a_joblet_are_drawn_with_their_counts():
    run = job("""
        joblet positive(given):
            kept = tFilterRow(given):
                where n > 0
            output out = kept
        rows = tFixedFlowInput(repeat=3):
            n = 1
        use1 = positive(rows)
        show = tLogRow(use1)
    """).run()
    image = monitored(run)
    assert {"rows", "use1/kept", "show"} <= tiles(image).keys()
    assert "3 rows" in image
