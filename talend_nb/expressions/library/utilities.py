"""Object, exceptions, and the utility classes that jobs use most."""

from dataclasses import replace

from talend_nb.expressions import trees
from talend_nb.expressions.java import operators
from talend_nb.expressions.java.conversions import cast, printed
from talend_nb.expressions.java.terms import VOID, Term, constant, term
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.table import Class

anything = Class("Object")
anything.add("boolean equals(any other)", operators.equals, "Whether they are of one class and equal")
anything.add("String toString()", printed, "As text")

objects = Class("Objects", static=True)
objects.add("boolean equals(any a, any b)", operators.equals, "As a.equals(b), and true if both are null")
objects.java("boolean isNull(any value)", "value == null", "Whether it is null")
objects.java("boolean nonNull(any value)", "value != null", "Whether it is not null")
objects.java("String toString(any value)", '"" + value', "As text, with a stand-in for null")
objects.java("String? toString(any value, String? otherwise)", 'value == null ? otherwise : "" + value')

exception = Class("Exception")
exception.add("String getMessage()", "regexp_replace($this, '^[^:]*: ', '')", "What went wrong, in our words")
exception.add("void printStackTrace()", lambda work, it: VOID, "Does nothing")

arrays, lists = Class("Arrays", static=True), Class("List")
arrays.java("String toString(String[] items)", '"[" + String.join(", ", items) + "]"', "As text, such as `[a, b]`")
arrays.add("List asList(String[] items)", lambda work, items: replace(items, type="List"), "A list that cannot change")


@lists("static List of(any... items)", "A list that cannot change")
@arrays("List asList(any... items)")
def _list(work: Work, *items: Term) -> Term:
    return Term(trees.cast(trees.fill("NULL"), "varchar"), "List", "varchar", False, items)


@lists("boolean contains(any item)", "Whether an item equals it")
def _contains(work: Work, items: Term, item: Term) -> Term:
    if items.constant is None:
        return work.sql("list_position($l, $x) IS NOT NULL", "boolean", l=items, x=cast(work, item, "String"))
    found = trees.any_of(*(operators.equals(work, one, item).tree for one in items.constant))
    return term(found or constant(False).tree, "boolean")


@Class("UUID")("static String randomUUID()", "A random identifier, as text")
def _uuid(work: Work) -> Term:
    drawn = work.scope.binder.bind(trees.call("uuid"), "uuid", f"{work.scope.label} random")
    return work.sql("CAST($x AS varchar)", "String!", x=drawn)


@Class("URLEncoder")("static String encode(String text, String encoding)", "As a web form sends it")
def _encode(work: Work, text: Term, encoding: Term) -> Term:
    return work.checked(
        work.python("text_url_encode", "String", text, encoding), "UnsupportedEncodingException:", encoding
    )


@Class("URLDecoder")("static String decode(String text, String encoding)", "What a web form meant by it")
def _decode(work: Work, text: Term, encoding: Term) -> Term:
    return work.checked(work.python("text_url_decode", "String", text, encoding), "IllegalArgumentException:", text)
