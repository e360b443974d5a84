"""Regular expressions. DuckDB does those that mean the same to it, and Python the rest."""

from talend_nb.expressions.java.terms import Term, constant, helper, text_tree
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.table import Class
from talend_nb.runtime.java.regex import Regex, regex, replacement

_BAD = "PatternSyntaxException: the regular expression or its replacement is wrong or not supported:"
_ENDS_LINE = "unicode(right($s, 1)) IN (10, 13, 133, 8232, 8233)"

string = Class("String")


def _known(pattern: Term) -> Regex | None:
    return None if pattern.constant is None else regex(pattern.constant)


def _exact(work: Work, known: Regex, template: str, fallback: Term, **parts: Term) -> Term:
    if known.has_end:
        template = f"CASE WHEN {_ENDS_LINE} THEN $fallback ELSE {template} END"
    return work.sql(template, f"{fallback.type}!", fallback=fallback, re=text_tree(known.sql or ""), **parts)


def _test(work: Work, text: Term, pattern: Term, whole: bool) -> Term:
    known = _known(pattern)
    fallback = work.python("regex_matches" if whole else "regex_finds", "boolean", text, pattern)
    if known is None or known.sql is None:
        return work.checked(fallback, _BAD, pattern)
    template = f"regexp_{'full_match' if whole else 'matches'}($s, $re)"
    if whole and known.sql.count("$") == 1 and known.sql.endswith("$"):
        return work.sql(template, "boolean", s=text, re=text_tree(known.sql))
    return _exact(work, known, template, fallback, s=text)


@string("boolean matches(String regex)", "Whether the whole text matches")
def _matches(work: Work, text: Term, pattern: Term) -> Term:
    return _test(work, text, pattern, whole=True)


def _rewrite(pattern: Term, by: Term) -> str | None:
    """The replacement in DuckDB's spelling, if it has one."""
    try:
        pieces = replacement(pattern.constant, by.constant)
    except (ValueError, KeyError):
        return None
    if any(isinstance(piece, int) and piece > 9 for piece in pieces):
        return None
    return "".join(f"\\{piece}" if isinstance(piece, int) else piece.replace("\\", "\\\\") for piece in pieces)


def _replaced(work: Work, text: Term, pattern: Term, by: Term, most: int) -> Term:
    known, fallback = _known(pattern), work.python("regex_replace", "String", text, pattern, by, most)
    rewrite = _rewrite(pattern, by) if known and by.constant is not None else None
    if known is None or known.sql is None or rewrite is None or (known.may_be_empty and not most):
        return work.checked(fallback, _BAD, pattern)
    if known.literal and not most and "\\" not in rewrite:
        return work.sql("replace($s, $old, $by)", "String!", s=text, old=constant(known.literal), by=constant(rewrite))
    template = "regexp_replace($s, $re, $by)" if most else "regexp_replace($s, $re, $by, 'g')"
    return _exact(work, known, template, fallback, s=text, by=constant(rewrite))


@string("String replaceAll(String regex, String by)", "With every match replaced; `$1` is the first group")
def _replace_all(work: Work, text: Term, pattern: Term, by: Term) -> Term:
    return _replaced(work, text, pattern, by, 0)


@string("String replaceFirst(String regex, String by)", "With the first match replaced")
def _replace_first(work: Work, text: Term, pattern: Term, by: Term) -> Term:
    return _replaced(work, text, pattern, by, 1)


@string("String[] split(String regex, int limit)")
@string("String[] split(String regex)", "The pieces between matches. With no limit, empty ones at the end are dropped")
def _split(work: Work, text: Term, pattern: Term, limit: Term | None = None) -> Term:
    known, limit = _known(pattern), limit or constant(0)
    fallback = work.python("regex_split", "String[]", text, pattern, limit)
    if not known or not known.sql or known.may_be_empty or "^" in known.sql.replace("[^", "").replace("\\^", ""):
        return work.checked(fallback, _BAD, pattern)
    if limit.constant is None or limit.constant > 0:
        return work.checked(fallback, _BAD, pattern)
    if known.literal:
        parts = work.sql("string_split($s, $by)", "String[]!", s=text, by=constant(known.literal))
    else:
        parts = _exact(work, known, "string_split_regex($s, $re)", fallback, s=text)
    return parts if limit.constant else work.sql("java_without_empty_end($x)", "String[]!", x=work.hold(parts))


pattern_class, matcher = Class("Pattern"), Class("Matcher")
_FLAGS = {"CASE_INSENSITIVE": (2, "i"), "MULTILINE": (8, "m"), "DOTALL": (32, "s")}
for _name, (_bit, _) in _FLAGS.items():
    pattern_class.java(f"static int {_name}", str(_bit), "A flag for compile")
pattern_class.java("static boolean matches(String regex, String text)", "text.matches(regex)", "As text.matches(regex)")
pattern_class.java(
    "static String quote(String text)", r'"\\Q" + text.replace("\\E", "\\E\\\\E\\Q") + "\\E"', "As a pattern"
)
matcher.java(
    "static String quoteReplacement(String text)", r'text.replace("\\", "\\\\").replace("$", "\\$")', "As a replacement"
)


@pattern_class("static Pattern compile(String regex, int flags)")
@pattern_class("static Pattern compile(String regex)", "A regular expression to use later")
def _compile(work: Work, pattern: Term, flags: Term | None = None) -> Term:
    bits = fixed(flags, "the flags") if flags else 0
    letters = "".join(letter for bit, letter in _FLAGS.values() if bits & bit) + "x" * bool(bits & ~42)
    text = f"(?{letters})" * bool(letters) + fixed(pattern, "the pattern")
    regex(text)
    return helper("Pattern", text)


@pattern_class("Matcher matcher(String text)", "The pattern with a text, for one call of a Matcher's methods")
def _matcher(work: Work, pattern: Term, text: Term) -> Term:
    return helper("Matcher", (text, constant(pattern.constant)))


@matcher("boolean matches()", "Whether the whole text matches")
def _matches_whole(work: Work, it: Term) -> Term:
    return _test(work, it.constant[0], it.constant[1], whole=True)


@matcher("boolean find()", "Whether a part of it matches")
def _finds(work: Work, it: Term) -> Term:
    return _test(work, it.constant[0], it.constant[1], whole=False)


@matcher("String replaceAll(String by)", "With every match replaced")
def _replace_matches(work: Work, it: Term, by: Term) -> Term:
    return _replaced(work, it.constant[0], it.constant[1], by, 0)
