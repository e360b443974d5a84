from concurrent.futures import ThreadPoolExecutor

from talend_nb.runtime.engine.state import State
from tests.support import job


def test_threads_that_ask_for_a_variable_at_once_get_one_value():
    made = job("context:\n    id = `uuid()::varchar`\n    name = `context.id || '.csv'`")
    state = State(made.compile(made.environment()).plan)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(state.get, ["context.name"] * 8)) == {f"{state.get('context.id')}.csv"}
