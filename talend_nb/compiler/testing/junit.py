"""Test outcomes as JUnit XML, which CI servers read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree import ElementTree

from talend_nb.compiler.testing.run import Outcome

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(outcomes: Sequence[Outcome]) -> bytes:
    root = ElementTree.Element("testsuites", _totals(outcomes))
    for job, group in groupby(outcomes, lambda outcome: _legal(outcome.job)):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(own), name=job)
        for outcome in own:
            case = ElementTree.SubElement(
                suite, "testcase", classname=job, name=outcome.name, time=f"{outcome.seconds:.3f}"
            )
            if not outcome.passed:
                report, tag = _legal(outcome.report), "failure" if outcome.state == "failed" else "error"
                ElementTree.SubElement(case, tag, message=report.partition("\n")[0]).text = report
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _totals(outcomes: Sequence[Outcome]) -> dict[str, str]:
    states = [outcome.state for outcome in outcomes]
    counts = {"tests": len(states), "failures": states.count("failed"), "errors": states.count("broken")}
    return {**{name: str(count) for name, count in counts.items()}, "time": f"{sum(o.seconds for o in outcomes):.3f}"}


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
