from itertools import pairwise

import pytest

from talend_nb import JobError
from tests.support import errors, job


def warners(*names):
    return "".join(f'{name} = tWarn(message="{name}")\n' for name in names)


def ran(text, **choices):
    """The run, and the components that logged their own names, in order."""
    made = job(text)
    run = made.attempt(made.environment(**choices))
    return run, " ".join(message.text for message in run.messages if message.text == message.origin)


def test_triggers_fire_depth_first_with_component_triggers_before_subjob_triggers():
    run, order = ran(
        warners(*"gfabcde")
        + "OnSubjobOk a -> b\nOnSubjobOk a -> c\nOnSubjobOk b -> d\nRunIf a -> e when 1 < 2\nRunIf a -> f when 1 > 2"
    )
    assert (order, run.state) == ("g a e b d c", "COMPLETED")


def test_a_chain_may_be_longer_than_the_stack():
    names = [f"n{number}" for number in range(700)]
    links = "".join(f"OnSubjobOk {a} -> {b}\n" for a, b in pairwise(names))
    assert ran(warners(*names) + links)[1] == " ".join(names)


FAILING = warners("a", "later", "component", "subjob", "earlier", "never") + (
    'bad = tDie(message="no", code=7)\nOnSubjobOk a -> bad\nOnSubjobOk a -> never\nOnSubjobError a -> earlier\n'
    "OnSubjobError bad -> subjob\nOnComponentError bad -> component\n"
)


def test_handlers_run_and_the_job_fails():
    run, order = ran(FAILING)
    assert (order, run.state, run.exit_code) == ("a component subjob", "FAILED", 7)


def test_continue_lets_a_handled_failure_pass_but_no_other():
    run, order = ran('job(on_failure="continue")\n' + FAILING)
    assert (order, run.state, run.exit_code) == ("a component subjob later", "COMPLETED", 0)
    run, order = ran('job(on_failure="continue")\nbad = tDie()\n' + warners("later"))
    assert (order, run.state, run.exit_code) == ("later", "FAILED", 4)


def test_what_only_a_disabled_component_triggers_is_left_out():
    assert ran("off = tWarn(enabled=false)\n" + warners(*"abc") + "OnSubjobOk off -> a\nOnSubjobOk a -> b")[1] == "c"


def test_die_in_a_flow_sees_the_first_row():
    text = """
        rows = tFixedFlowInput():
            rows:
                id
                1
                2
                3
        late = tFilterRow(rows):
            where id > 1
        stop = tDie(late, message="order ${late.id} is late")
    """
    with pytest.raises(JobError, match="order 2 is late"):
        job(text).run()
    assert job(text.replace("> 1", "> 3")).run().state == "COMPLETED"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("OnSubjobOk a -> bb", 'Did you mean "b"?'),
        ("OnSubjobOkay a -> b", 'Did you mean "OnSubjobOk"?'),
        ("OnSubjobOk a b", "A trigger is written like this"),
        ("RunIf a -> b", "RunIf needs a condition"),
        ("RunIf a -> b when 1", "must be true or false"),
        ("RunIf a -> b when global.x", 'global has no key "x"'),
        ("OnSubjobOk a -> b when true", "takes no condition"),
        ("OnSubjobOk a -> a", "cannot trigger itself"),
        ("Iterate a -> b", "tWarn does not iterate"),
        ("OnSubjobOk a -> b\nOnSubjobOk b -> a", "go round in a circle"),
        ("OnSubjobOk a -> b\nOnSubjobOk a -> b", "would run twice"),
        ("c = tLogRow(a)", "a gives no rows"),
    ],
)
def test_mistakes(line, message):
    assert message in errors(warners("a", "b") + line)
