from dataclasses import dataclass

import pytest

from talend_nb.extend import Component, option


@dataclass(frozen=True, kw_only=True)
class Write:
    separator: str = ","


def declare(name, default, own=()):
    members = {"step_types": (Write,), "own_options": own, "__annotations__": {name: str}}
    return type("Output", (Component,), {**members, name: option("Help", default)})


def test_an_option_that_no_step_takes_fails_at_import():
    with pytest.raises(TypeError, match="no step of Output takes its option seperator"):
        declare("seperator", ",")


def test_unlike_defaults_fail_at_import():
    with pytest.raises(TypeError, match="another default"):
        declare("separator", ";")


def test_a_component_may_use_an_option_itself():
    declare("separator", ",")
    declare("title", "", own=("title",))


def test_an_option_reaches_the_step():
    @dataclass(frozen=True, kw_only=True)
    class Output(Component):
        step_types = (Write,)
        separator: str = option("Help", ",")

        def build(self, site):
            return {}

    assert Output(separator=";").as_step(Write) == Write(separator=";")
