from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb.errors import Collector, Document
from talend_nb.language.bodies import entries
from talend_nb.language.edits import TextEdits
from talend_nb.language.model.job import Layout, Node, Position
from talend_nb.language.model.values import Clause, Code, Field, Input, Name, Option, Section
from talend_nb.language.parser import parse

TEXT = """\
# The sources
a = tIn( path = 'a.csv' ,header=1 )   # odd spacing
b = tIn(
    path="b.csv",  # wrapped
    header=0,
)

# The map
m = tMap(a):  # trailing
  lookup b(join="inner"):
    id = a.id  # key
  # inside
  var
  output out:
    where a.n > 1
      and a.n < 9
    a.id
    total: int = a.n *
      2

s = tOut(m.out,
         path="o.csv")
# The end
"""


def model_of(text):
    model, errors = parse(Document("job", text))
    assert errors == []
    return model


def lines_of(node):
    problems = Collector()
    found = entries(node.body, problems, ("lookup", "var", "output"))
    assert problems.errors == []
    return found


def edited(text, name, **changes):
    model = model_of(text)
    draft, node = TextEdits(model), model.node(name)
    draft.change(node, replace(node, **{key: change(getattr(node, key)) for key, change in changes.items()}))
    return draft.text()


@pytest.mark.parametrize(
    ("name", "change", "before", "after"),
    [
        ("a", lambda o: (replace(o[0], value="x"), o[1]), "'a.csv'", '"x"'),
        ("a", lambda o: o[:1], ",header=1", ""),
        ("a", lambda o: (*o, Option("n", 2)), "header=1", "header=1, n=2"),
        ("b", lambda o: (*o, Option("n", 2)), "header=0,\n", "header=0,\n    n=2,\n"),
        ("b", lambda o: o[:1], "    header=0,\n", ""),
        ("m", lambda o: (Option("enabled", False),), "tMap(a)", "tMap(a, enabled=false)"),
    ],
)
def test_an_option_changes_only_its_own_text(name, change, before, after):
    assert edited(TEXT, name, options=change) == TEXT.replace(before, after)


def test_an_input_goes_before_the_options():
    assert edited('x = t(path="p")', "x", inputs=lambda _: (Input("a"),)) == 'x = t(a, path="p")'
    assert edited('x = t(a, path="p")', "x", inputs=lambda _: ()) == 'x = t(path="p")'


def test_a_new_line_takes_the_indentation_of_its_neighbours():
    model = model_of(TEXT)
    draft, old = TextEdits(model), lines_of(model.node("m"))
    lookup = replace(old[0], entries=(*old[0].entries, Clause("where", Code("b.ok"))))
    draft.change_lines(model.node("m"), old, (lookup, *old[1:]))
    assert draft.text() == TEXT.replace("# key\n", "# key\n    where b.ok\n")


def test_statements_come_and_go_without_a_trace():
    text = "a = t()\n\nlayout:\n    a = 1, 2\n"
    draft = TextEdits(model_of(text))
    draft.add(Node("b", "t", body=Code("    by x")))
    assert draft.text() == "a = t()\n\nb = t():\n    by x\n\nlayout:\n    a = 1, 2\n"
    model = model_of(draft.text())
    draft = TextEdits(model)
    draft.remove(model.node("b"))
    assert draft.text() == text


names = st.sampled_from(["p", "q", "key", "schema", "é"])
values = st.one_of(
    st.integers(-5, 5),
    st.text("a \"'#,():\\", max_size=5),
    names.map(Name),
    st.just(Code("f(1, 2)")),
    st.just(("x", "y")),
)
codes = st.sampled_from(["a.id", "f(a.n, '#:')", 'a."x y" + 1']).map(Code)
inputs = st.builds(Input, names, st.none() | names, st.none() | names)
fields = st.builds(Field, names | st.just("x y"), st.sampled_from([None, "int"]), value=codes)
clauses = st.builds(Clause, st.sampled_from(["", "where"]), codes)


def shuffled(data, items, fresh, change):
    """The items with some removed, changed, added and moved."""
    items = list(items)
    for _ in range(data.draw(st.integers(0, 3))):
        at, action = data.draw(st.integers(0, len(items))), data.draw(st.sampled_from("+-~>"))
        if action == "+" or at == len(items):
            items.insert(at, data.draw(fresh))
        elif action == "~":
            items[at] = change(items[at])
        elif action == ">":
            items.append(items.pop(at))
        else:
            del items[at]
    return tuple(items)


def new_options(data, options):
    found = shuffled(data, options, st.builds(Option, names, values), lambda o: replace(o, value=data.draw(values)))
    return tuple({option.name: option for option in found}.values())


def new_lines(data, lines, fresh):
    def change(line):
        if isinstance(line, Section):
            inside = new_lines(data, line.entries, fields | clauses)
            return replace(line, options=new_options(data, line.options), entries=inside)
        if isinstance(line, Clause):
            return replace(line, code=data.draw(codes))
        like = data.draw(fields)
        return replace(
            line, **{key: getattr(like, key) for key in data.draw(st.sets(st.sampled_from(["name", "type", "value"])))}
        )

    return shuffled(data, lines, fresh, change)


def flat(lines):
    """Lines with the wrapping of their expressions left out."""
    return " ".join(repr(lines).replace("\\r", " ").replace("\\n", " ").split())


@settings(max_examples=250)
@given(st.data(), st.sampled_from([TEXT, TEXT.replace("\n", "\r\n"), TEXT.rstrip(), "", "# only\n"]))
def test_any_sequence_of_edits_parses_to_the_edited_model(data, text):
    comments = [line for line in text.splitlines() if line.startswith("#")]
    for step in range(data.draw(st.integers(1, 6))):
        model = model_of(text)
        draft, wanted, nodes, lines = TextEdits(model), list(model.statements), model.all(Node), None
        action = data.draw(
            st.sampled_from(["add", "layout", *["remove", "header", "header", "lines", "lines"] * bool(nodes)])
        )
        node = data.draw(st.sampled_from(nodes)) if nodes else None
        if action == "add":
            fresh = Node(f"n{step}", "t", body=data.draw(st.sampled_from([None, Code("    by x")])))
            after = data.draw(st.sampled_from([None, node]))
            draft.add(fresh, after)
            wanted.insert(wanted.index(after) + 1 if after else len(nodes), fresh)
        elif action == "layout":
            layout = Layout((Position("a", step, -step),))
            draft.change(wanted.pop(), layout) if model.all(Layout) else draft.add(layout)
            wanted.append(layout)
        elif action == "remove":
            draft.remove(node)
            wanted.remove(node)
        elif action == "header":
            given_inputs = shuffled(data, node.inputs, inputs, lambda one: replace(one, alias="z"))
            fresh = replace(node, name=f"r{step}", inputs=given_inputs, options=new_options(data, node.options))
            draft.change(node, fresh)
            wanted[wanted.index(node)] = fresh
        else:
            outputs = st.builds(Section, st.just("output"), names.map(Input), entries=st.tuples(fields))
            lines = new_lines(data, lines_of(node), outputs | clauses)
            draft.change_lines(node, lines_of(node), lines)
        text = draft.text()
        result = model_of(text)
        if lines is not None:
            assert flat(lines_of(result.node(node.name))) == flat(lines)
            wanted[wanted.index(node)] = replace(node, body=result.node(node.name).body)
        assert flat(result.statements) == flat(tuple(wanted))
        assert [line for line in text.splitlines() if line.startswith("#")] == comments
        assert all(other.span.text in text for other in nodes if other is not node)
