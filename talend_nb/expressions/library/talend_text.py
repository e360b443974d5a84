"""StringHandling, TalendString and TalendDataGenerator."""

from functools import partial

from talend_nb.expressions import trees
from talend_nb.expressions.java.terms import Term, constant
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.numbers import random
from talend_nb.expressions.library.strings import SPACE, join
from talend_nb.expressions.library.table import Class

_NEGATIVE = {"$text IS NOT NULL AND $count < 0": "StringIndexOutOfBoundsException: the count is negative"}
_VACANT = 'text == null || text == ""'

handling = Class("StringHandling", static=True)
handling.add("String? UPCASE(String? text)", "java_upper($text)", "In capitals")
handling.add("String? DOWNCASE(String? text)", "java_lower($text)", "In small letters")
handling.add("String? TRIM(String? text)", "java_trim($text)", "Without spaces and control characters at either end")
handling.add("String? BTRIM(String? text)", r"regexp_replace($text, '[\x00-\x20]+$', '')", "Trimmed at the back")
handling.add("String? FTRIM(String? text)", r"regexp_replace($text, '^[\x00-\x20]+', '')", "Trimmed at the front")
handling.add("int LEN(String? text)", "coalesce(java_length($text), -1)", "The number of characters; -1 for null")
handling.add(
    "String? LEFT(String? text, int count)", "java_substring($text, 0, $count)", "The first characters", _NEGATIVE
)
handling.add(
    "String? RIGHT(String? text, int count)",
    "java_substring($text, greatest(0, java_length($text) - CAST($count AS bigint)), $count)",
    "The last characters",
    _NEGATIVE,
)
handling.add(
    "int INDEX(String? text, String? part)",
    "coalesce(java_index($text, $part), -1)",
    "The first position of the part, from 0; or -1",
)
handling.add(
    "int COUNT(String? text, String? part)",
    """CAST(coalesce(CASE WHEN length($part) = 1 THEN length($text) - length(replace($text, $part, ''))
    ELSE len(list_filter(range(length($text)), lambda i: starts_with(substring($text, i + 1), $part)))
    END, 0) AS int)""",
    "How often the part occurs, overlaps included",
    {"$text IS NOT NULL AND $part = ''": "IllegalArgumentException: there is no end to counting empty text"},
)
for _name in ("CHANGE", "EREPLACE"):
    handling.java(
        f"String? {_name}(String? text, String? regex, String? by)",
        "text != null && regex != null && by != null ? text.replaceAll(regex, by) : text",
        "With every match of a regular expression replaced",
    )
handling.add("String? SQUOTE(String? text)", "'''' || $text || ''''", "In single quotes")
handling.add("String? DQUOTE(String? text)", """'"' || $text || '"'""", "In double quotes")
handling.java("String SPACE(int count)", '" ".repeat(Math.max(0, count))', "So many spaces")
handling.java(
    "String STR(char letter, int count)", '("" + letter).repeat(Math.max(0, count))', "So many of a character"
)
handling.add(
    "boolean IS_ALPHA(String? text)", r"regexp_full_match($text, '\pL*') IS TRUE", "Whether it has only letters"
)


@handling("boolean ALPHA(String? text)", "Whether its characters are in ascending order")
def _ascending(work: Work, text: Term) -> Term:
    return work.sql("$x IS TRUE", "boolean", x=work.python("text_is_sorted", "boolean", text))


@handling(
    "String? SUBSTR(String? text, int start, Integer? length)",
    "From `start`, counting from 1, or from the end if it is negative; null for empty text",
)
def _substring(work: Work, text: Term, start: Term, length: Term) -> Term:
    offset = work.sql(
        "CASE WHEN $i < 0 THEN greatest(0, java_length($s) + $i) ELSE greatest(0, $i - 1) END", "int", s=text, i=start
    )
    size = "greatest(0, coalesce($n, 2147483647))"
    return work.sql(f"java_substring(nullif($s, ''), $i, {size})", "String", s=text, i=work.hold(offset), n=length)


for _side, _trim, _pad in (("L", "FTRIM", "left"), ("R", "BTRIM", "right")):
    _help = f"Without spaces, or any of the characters, on the {_pad}; null for empty text"
    handling.java(f"String? {_side}TRIM(String? text)", f"{_VACANT} ? null : {_trim}(text)", _help)
    _blanks = "'^[\\x00-\\x20]+'" if _side == "L" else "'[\\x00-\\x20]+$'"
    handling.add(
        f"String? {_side}TRIM(String? text, String? characters)",
        f"""CASE WHEN $text = '' THEN NULL WHEN $characters <> '' THEN {_side.lower()}trim($text, $characters)
        ELSE regexp_replace($text, {_blanks}, '') END""",
    )
    _help = f"Filled on the {_pad} up to a length, and never cut; null for empty text"
    handling.java(f"String? {_side}PAD(String? text, int length)", f'{_side}PAD(text, length, " ")', _help)
    handling.add(
        f"String? {_side}PAD(String? text, int length, String? filler)",
        f"""CASE WHEN $text = '' OR $length NOT BETWEEN 1 AND 100000000 THEN NULL
        WHEN java_length($text) >= $length THEN $text
        ELSE {_side.lower()}pad($text, CAST($length - java_length($text) + length($text) AS int),
        coalesce(nullif($filler, ''), ' ')) END""",
        throws={"$length > 100000000": "OutOfMemoryError: the text would pass 100 MB"},
    )


@handling(
    "Integer? INSTR(String? text, String? part, Integer? start, Integer? occurrence)",
    "The position of an occurrence, from 1; or 0. Null for a text of fewer than two characters",
)
def _instr(work: Work, text: Term, part: Term, start: Term, occurrence: Term) -> Term:
    counts = work.hold(work.sql("(java_length($s) > 1 AND $p <> '') IS TRUE", "boolean", s=text, p=part))
    numbers = work.sql("coalesce(nullif($x, 0), 1)", "int", x=start), work.sql("coalesce($x, 1)", "int", x=occurrence)
    with work.under(counts):
        found = work.python("text_instr", "Integer", text, part, *numbers)
        work.checked(found, "IllegalArgumentException: the start or the occurrence is out of range")
    return work.hold(found)


@handling("String? TO_CHAR(any number)", "A number as text, with no exponent between 1e-16 and 1e16")
def _number_text(work: Work, number: Term) -> Term:
    plain = 'new BigDecimal("" + n).toPlainString()'
    size = 'Math.abs(new BigDecimal("" + n).doubleValue())'
    return evaluate(work, f'n == null ? null : {size} < 1e16 && {size} > 1e-16 ? {plain} : "" + n', n=number)


talend_string = Class("TalendString", static=True)
_LATIN = "".join(map(chr, range(192, 256)))
_PLAIN = "AAAAAA?CEEEEIIIIDNOOOOO*0UUUUY_Baaaaaa?ceeeeiiiidnooooo/0uuuuy_y"
talend_string.add(
    "String removeAccents(String text)",
    f"""CASE WHEN strlen($text) = length($text) THEN $text
    ELSE translate(replace(replace($text, 'Æ', 'AE'), 'æ', 'ae'), '{_LATIN}', '{_PLAIN}') END""",
    "With plain letters for those of Latin-1, by Talend's table: ß gives B, and ø gives 0",
)
_XML = "$text"
for _character, _entity in (("&", "amp"), ("<", "lt"), (">", "gt"), ("''", "apos"), ('"', "quot")):
    _XML = f"replace({_XML}, '{_character}', '&{_entity};')"
talend_string.add("String replaceSpecialCharForXML(String text)", _XML, "Escaped for XML")
talend_string.add(
    "String checkCDATAForXML(String text)",
    f"CASE WHEN $text LIKE '<![CDATA[%]]>' THEN $text ELSE {_XML} END",
    "Escaped for XML, unless it is a CDATA section",
)
talend_string.add(
    "String? talendTrim(String? text, char padding, int side)",
    "CASE sign($side) WHEN 1 THEN ltrim($text, $padding) WHEN -1 THEN rtrim($text, $padding) "
    "ELSE trim($text, $padding) END",
    "Without the padding: on the left for 1, on the right for -1, on both sides for 0",
)
talend_string.add("String unionString(String? separator, any... values)", join, "The values with the separator between")
talend_string.add(
    "String addEscapeChars(String text, char escape)",
    f"regexp_replace($text, '[^\\pL\\p{{Nd}}_{SPACE}]', replace($escape, '\\', '\\\\') || '\\0', 'g')",
    "With the escape before all but letters, digits, `_` and white space",
)


@talend_string("String getAsciiRandomString(int length)", "Random letters and digits")
def _random_text(work: Work, length: Term) -> Term:
    letters = constant("".join(c for c in map(chr, range(48, 123)) if c.isalnum()))
    pick = "substring($letters, CAST(hash($seed, i) % 62 + 1 AS int), 1)"
    template = f"coalesce(array_to_string(list_transform(range(least($n, 100000)), lambda i: {pick}), ''), '')"
    return work.sql(template, "String!", letters=letters, seed=random(work), n=length)


_STATES = (
    "AL Alabama Montgomery,AK Alaska Juneau,AZ Arizona Phoenix,CA California Sacramento,CO Colorado Denver,"
    "CT Connecticut Hartford,DE Delaware Dover,FL Florida Tallahassee,GA Georgia Atlanta,HI Hawaii Honolulu,"
    "ID Idaho Boise,IL Illinois Springfield,IN Indiana Indianapolis,KS Kansas Topeka,KY Kentucky Frankfort,"
    "ME Maine Augusta,MD Maryland Annapolis,MA Massachusetts Boston,MI Michigan Lansing,MS Mississippi Jackson,"
    "MT Montana Helena,NE Nebraska Lincoln,OH Ohio Columbus,OR Oregon Salem,PA Pennsylvania Harrisburg,"
    "TN Tennessee Nashville,TX Texas Austin,VT Vermont Montpelier,VA Virginia Richmond,WA Washington Olympia,"
    "WI Wisconsin Madison,WY Wyoming Cheyenne"
)
_IDS, _NAMES, _CITIES = zip(*(state.split() for state in _STATES.split(",")), strict=True)
_FIRST = (
    "Alice Ben Carla David Elena Frank Grace Henry Iris James Karen Louis Maria Noah Olivia Peter Rosa Sam Tara Victor"
)
_LAST = "Adams Baker Clark Davis Evans Foster Green Harris Irwin Jones King Lewis Moore Nelson Owens Parker Reed Smith"
_TREES = "Ash Birch Cedar Chestnut Elm Hickory Laurel Maple Oak Pine Spruce Walnut Willow"


def _pick(choices: tuple[str, ...], work: Work) -> Term:
    items = trees.call("list_value", *map(trees.text, choices))
    return work.sql(
        f"list_extract($l, CAST(floor($r * {len(choices)}) AS int) + 1)", "String!", l=items, r=random(work)
    )


generator = Class("TalendDataGenerator", static=True)
for _name, _choices, _help in (
    ("FirstName", _FIRST.split(), "first name"),
    ("LastName", _LAST.split(), "last name"),
    ("UsStreet", [f"{tree} {kind}" for tree in _TREES.split() for kind in ("Street", "Avenue", "Road")], "street"),
    ("UsCity", _CITIES, "city of the United States"),
    ("UsState", _NAMES, "state"),
    ("UsStateId", _IDS, "state's two letters"),
):
    generator.add(f"String get{_name}()", partial(_pick, tuple(_choices)), f"A random {_help}")
