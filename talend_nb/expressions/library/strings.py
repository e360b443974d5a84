"""String, Character and StringBuilder."""

from dataclasses import replace

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java.conversions import joined, text_of
from talend_nb.expressions.java.terms import VOID, Term, constant
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class

SPACE = r"\t-\r\x1c- \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028}\x{2029}\x{205F}\x{3000}"
_OUTSIDE = "StringIndexOutOfBoundsException: the position is outside the text"

string = Class("String")
string.java("String new()", '""', "A copy of the text")
string.java("String new(String text)", "text")
string.add("static String valueOf(any value)", text_of, 'Any value as text; null gives "null"')
string.add("int length()", "java_length($this)", "The number of characters")
string.add("boolean isEmpty()", "$this = ''", "Whether it has no characters")
string.add("boolean isBlank()", f"regexp_full_match($this, '[{SPACE}]*')", "Whether it has only white space")
string.add("String trim()", "java_trim($this)", "Without spaces and control characters at either end")
for _name, _ends in (("strip", "^@+|@+$"), ("stripLeading", "^@+"), ("stripTrailing", "@+$")):
    _sql = f"regexp_replace($this, '{_ends.replace('@', f'[{SPACE}]')}', '', 'g')"
    string.add(f"String {_name}()", _sql, f"Without white space at {'either' if '|' in _ends else 'that'} end")
for _name, _function, _help in (("toUpperCase", "upper", "In capitals"), ("toLowerCase", "lower", "In small letters")):
    string.add(f"String {_name}()", f"java_{_function}($this)", _help)
    string.add(f"String {_name}(Locale locale)", f"java_{_function}($this)")
string.add(
    "String substring(int start)",
    "java_substring($this, $start, 2147483647)",
    "From `start`, counting from 0, up to but not including `end`",
    {"$start < 0 OR $start > java_length($this)": _OUTSIDE},
)
string.add(
    "String substring(int start, int end)",
    "java_substring($this, $start, CAST($end AS bigint) - $start)",
    throws={"$start < 0 OR $start > $end OR $end > java_length($this)": _OUTSIDE},
)
string.add(
    "char charAt(int index)",
    "java_substring($this, $index, 1)",
    "The character at a position, counting from 0",
    {"$index < 0 OR $index >= java_length($this)": _OUTSIDE},
)
string.add("boolean contains(String part)", "contains($this, $part)", "Whether the part is in it")
string.add(
    "boolean startsWith(String part)", "starts_with($this, $part)", "Whether it starts so, at an offset if given"
)
string.java(
    "boolean startsWith(String part, int offset)",
    "offset >= 0 && offset <= it.length() && it.substring(offset).startsWith(part)",
)
string.add("boolean endsWith(String part)", "ends_with($this, $part)", "Whether it ends so")
string.add("int indexOf(String part)", "java_index($this, $part)", "The first position of the part, from 0; or -1")
string.add("int lastIndexOf(String part)", "java_last_index($this, $part)", "The last position of the part; or -1")
string.java(
    "int lastIndexOf(String part, int from)",
    "from < 0 ? -1 : it.substring(0, (int) Math.min(it.length(), (long) from + part.length())).lastIndexOf(part)",
)


@string("int indexOf(String part, int from)")
def _index_from(work: Work, text: Term, part: Term, start: Term) -> Term:
    start = work.hold(work.sql("least(greatest($i, 0), java_length($s))", "int", i=start, s=text))
    rest = work.hold(work.sql("java_substring($s, $i, 2147483647)", "String", s=text, i=start))
    return work.sql("coalesce(nullif(java_index($s, $p), -1) + $i, -1)", "int", s=rest, p=part, i=start)


for _name in ("indexOf", "lastIndexOf"):
    string.java(f"int {_name}(char character)", f'it.{_name}("" + character)')
    string.java(f"int {_name}(char character, int from)", f'it.{_name}("" + character, from)')
string.add(
    "boolean equalsIgnoreCase(String? other)",
    "(lower(upper($this)) = lower(upper($other))) IS TRUE",
    "Whether they are equal apart from case",
)
string.add("boolean contentEquals(String other)", "$this = $other", "Whether they are equal")
string.add("String concat(String other)", "$this || $other", "With the other after it")
string.add(
    "String repeat(int count)",
    "repeat($this, if(CAST($count AS bigint) * strlen($this) > 1e8, 0, $count))",
    "So many times over",
    {
        "$count < 0": "IllegalArgumentException: the count is negative",
        "CAST($count AS bigint) * strlen($this) > 1e8": "OutOfMemoryError: the text would pass 100 MB",
    },
)
string.java("String intern()", "it", "The same text")
string.add("int hashCode()", lambda work, text: work.python("text_hash", "int", text), "Java's hash code")
string.add("String replace(char old, char by)", "replace($this, $old, $by)", "With every occurrence replaced")


@string("String replace(String old, String by)")
def _replace(work: Work, text: Term, old: Term, by: Term) -> Term:
    template = "replace($s, $old, $by)"
    if not old.constant:
        between = (
            "if($s = '', $by, $by || array_to_string(list_transform(string_split($s, ''), lambda c: c || $by), ''))"
        )
        template = f"CASE WHEN $old = '' THEN {between} ELSE {template} END"
    return work.sql(template, "String!", s=text, old=old, by=by)


@string("int compareTo(String other)", "Below, at or above 0, as it sorts before, with or after the other")
def _compare(work: Work, first: Term, second: Term) -> Term:
    return work.sql(
        """CASE WHEN $a = $b THEN 0 WHEN unicode($a) <> unicode($b) AND unicode($a) BETWEEN 0 AND 65535
        AND unicode($b) BETWEEN 0 AND 65535 THEN unicode($a) - unicode($b) ELSE $rest END""",
        "int",
        a=first,
        b=second,
        rest=work.python("text_compare", "int", first, second),
    )


@string("int compareToIgnoreCase(String other)", "Like compareTo, apart from case")
def _compare_folded(work: Work, *texts: Term) -> Term:
    return _compare(work, *(work.hold(work.sql("lower(upper($s))", "String", s=text)) for text in texts))


@string("static String join(String separator, String[] parts)", "The parts with the separator between them")
def _join_list(work: Work, separator: Term, parts: Term) -> Term:
    template = "list_reduce(list_transform($parts, lambda p: coalesce(p, 'null')), lambda a, b: a || $separator || b)"
    return work.sql(
        f"CASE WHEN len($parts) > 0 THEN {template} ELSE '' END", "String!", separator=separator, parts=parts
    )


@string("static String join(String separator, String?... parts)")
def join(work: Work, separator: Term, *parts: Term) -> Term:
    return joined(work, [piece for part in parts for piece in (separator, part)][1:])


Class("String[]").add("int length", "CAST(len($this) AS int)", "The number of items; `items[0]` is the first")

character = Class("Character")
for _name, _class, _help in (
    ("isDigit", r"\p{Nd}", "a digit"),
    ("isLetter", r"\pL", "a letter"),
    ("isLetterOrDigit", r"\pL\p{Nd}", "a letter or a digit"),
    ("isUpperCase", r"\p{Lu}\x{2160}-\x{216F}\x{24B6}-\x{24CF}", "a capital"),
    ("isLowerCase", r"\p{Ll}\xAA\xBA\x{2170}-\x{217F}\x{24D0}-\x{24E9}", "a small letter"),
    ("isWhitespace", SPACE, "white space"),
    ("isSpaceChar", r"\pZ", "a space"),
):
    character.add(f"static boolean {_name}(char c)", f"regexp_matches($c, '[{_class}]')", f"Whether it is {_help}")
character.add("static char toUpperCase(char c)", "if($c = chr(223), $c, upper($c))", "As a capital")
character.add("static char toLowerCase(char c)", "lower($c)", "As a small letter")
character.java("static String toString(char c)", '"" + c', "As text")
character.java("String toString()", '"" + it')
character.java("static Character valueOf(char c)", "c", "The character as an object")
character.java("char charValue()", "it", "The character")
character.java("int compareTo(char other)", "it - other", "The difference of their codes")
character.add(
    "static int getNumericValue(char c)",
    "CAST(strpos('0123456789abcdefghijklmnopqrstuvwxyz', lower($c)) - 1 AS int)",
    "0 to 9 for a digit, 10 to 35 for a letter, else -1",
    {"$c > '~' AND regexp_matches($c, '\\pN')": "UnsupportedOperationException: only ASCII digits are supported"},
)


def _built(text: Term) -> Term:
    return replace(text, type="StringBuilder", constant=None, nullable=False)


builder = Class("StringBuilder")
builder.add("StringBuilder new()", lambda work: _built(constant("")), "Text to append to; StringBuffer is the same")
builder.add("StringBuilder new(String text)", lambda work, text: _built(text))
builder.add("StringBuilder new(int capacity)", lambda work, capacity: _built(constant("")))
builder.add("StringBuilder append(any value)", lambda work, *parts: _built(joined(work, parts)), "Adds to its end")
builder.java("int length()", "it.toString().length()", "The number of characters")


@builder("StringBuilder reverse()", "Turns it round")
def _reverse(work: Work, text: Term) -> Term:
    return _built(work.sql("array_to_string(list_reverse(string_split($s, '')), '')", "String", s=text))


@builder("void setLength(int length)", "Shortens it")
def _shorten(work: Work, text: Term, length: Term) -> Term:
    return _built(evaluate(work, "it.toString().substring(0, n)", this=text, n=length))


system = Class("System", static=True)
system.add("String lineSeparator()", lambda work: constant("\n"), "A line feed")
system.add("void gc()", lambda work: VOID, "Does nothing")


_PROPERTIES = {"user.dir": "job.workdir", "user.home": "env.HOME", "user.name": "env.USER"}


@system("String? getProperty(String name)", "user.dir, user.home, user.name, os.name, line.separator or file.separator")
def _property(work: Work, name: Term) -> Term:
    if name.constant == "os.name":
        return work.python("file_system", "String", name)
    if text := {"line.separator": "\n", "file.separator": "/"}.get(key := fixed(name, "the name")):
        return constant(text)
    if key not in _PROPERTIES:
        raise DefinitionError(f'there is no property "{key}" here', hint="Use a context variable.")
    return work.sql("$x", "String", x=trees.state(_PROPERTIES[key], "varchar"))


@system("String? getenv(String name)", "An environment variable")
def _getenv(work: Work, name: Term) -> Term:
    return work.sql("$x", "String", x=trees.state(f"env.{fixed(name, 'the name')}", "varchar"))
