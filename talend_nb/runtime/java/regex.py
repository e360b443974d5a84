"""Java's regular expressions in Python's spelling and, where that means the same, in DuckDB's."""

from __future__ import annotations

import json
import re
import unicodedata
import warnings
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

from talend_nb.errors import DefinitionError

Ranges = list[tuple[int, int]]

LINE_ENDS = "\n\r\x85\u2028\u2029"
_LAST = 0x10FFFF
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_CLASSES = {
    "d": "09", "w": "09AZ__az", "s": "\t\r  ", "v": "\n\r\x85\x85\u2028\u2029",
    "h": "\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
    "Lower": "az", "Upper": "AZ", "ASCII": "\0\x7f", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz",
    "Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\0\x1f\x7f\x7f",
    "XDigit": "09AFaf", "Space": "\t\r  ", "InCombiningDiacriticalMarks": "\u0300\u036f", "InBasicLatin": "\0\x7f",
}  # fmt: skip
_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | \\(?P<sign>[pP])(?:\{(?P<property>[^}]*)\}|(?P<letter>\w))
    | \\(?:x\{(?P<long>[0-9a-fA-F]+)\} | x(?P<hex>[0-9a-fA-F]{2}) | u(?P<unicode>[0-9a-fA-F]{4})
        | 0(?P<octal>[0-3]?[0-7]{1,2}))
    | \\(?P<escaped>.) | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)
_GROUP = re.compile(r"\((?:\?(?:(?P<flags>[a-zA-Z]*(?:-[a-zA-Z]+)?)(?P<end>[:)])|(?P<look><?[=!]|>)|<(?P<name>\w+)>))?")
_REPEAT = re.compile(r"(?:[*+?]|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})(?P<mood>[?+]?)")
_REPLACEMENT = re.compile(
    r"\\(?P<escaped>.)|\$(?P<digits>[0-9]+)|\$\{(?P<name>\w+)\}|(?P<bad>[\\$])|(?P<plain>.)", re.S
)


@dataclass(frozen=True)
class Regex:
    python: re.Pattern[str]
    sql: str | None
    """None if DuckDB cannot do it."""
    literal: str | None
    """The one text that it matches, if it is that simple."""
    may_be_empty: bool
    """DuckDB and Java step over empty matches differently."""
    has_end: bool
    """It has `$`, for which `sql` is right only if the text does not end with a line break."""


@lru_cache(maxsize=256)
def regex(pattern: str) -> Regex:
    """Raises a DefinitionError for a pattern that is wrong, or that we cannot follow exactly."""
    try:
        return _Translation(pattern).result()
    except (re.error, OverflowError, ValueError) as error:
        raise DefinitionError(f'"{pattern}" cannot be used as a regular expression: {error}') from None


class _Translation:
    def __init__(self, pattern: str):
        self._text, self._at = pattern, 0
        self._flags: set[str] = set()
        self._literal: str | None = ""
        self._python: list[str] = []
        self._sql: list[str | None] = []
        self._has_end = False

    def result(self) -> Regex:
        empty = self._alternatives()
        if self._at < len(self._text):
            raise ValueError("a ) has no (")
        with warnings.catch_warnings(action="ignore"):
            python = re.compile("".join(self._python))
        sql = None if None in self._sql else "".join(filter(None, self._sql))
        return Regex(python, sql, self._literal or None, empty, self._has_end)

    def _add(self, python: str, sql: str | None) -> None:
        self._literal = None
        self._python.append(python)
        self._sql.append(sql)

    def _take(self, text: str) -> bool:
        found = self._text.startswith(text, self._at)
        self._at += len(text) * found
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _alternatives(self) -> bool:
        """Like the methods that it calls, it tells whether what it read can match nothing."""
        either, empty = False, True
        while self._at < len(self._text) and self._text[self._at] != ")":
            if self._take("|"):
                self._add("|", "|")
                either, empty = either or empty, True
                continue
            if self._text[self._at] == "{" and self._match(_REPEAT):  # Java takes it for repeating nothing
                continue
            one = self._atom()
            if repeat := self._match(_REPEAT):
                too_many = max(int(repeat["least"] or 0), int(repeat["most"] or 0)) > 100
                self._add(repeat[0], None if repeat["mood"] == "+" or too_many or one else repeat[0])
                one = one or repeat[0][0] in "*?" or repeat["least"] == "0"
            empty = empty and one
        return either or empty

    def _atom(self) -> bool:
        if group := self._match(_GROUP):
            return self._group(group)
        token = self._match(_TOKEN)
        assert token
        if token[0] in ("*", "+", "?", "{", "\\"):
            raise ValueError(f"{token[0]} has nothing to work on")
        if anchor := self._anchor(token[0]):
            self._add(*anchor)
            return True
        if token[0] == "[":
            self._add(*self._class())
        elif token[0] == ".":
            self._add(*_spelt([] if "s" in self._flags else [(ord(end), ord(end)) for end in LINE_ENDS], [], True))
        elif token[0] == "\\R":
            self._add(f"(?>\r\n|[\v\f{LINE_ENDS}])", None)
        elif (text := _characters(token)) is None:
            self._add(*self._set([token], []))
        else:
            for character in text:
                self._character(character)
            return not text
        return False

    def _anchor(self, text: str) -> tuple[str, str | None] | None:
        unsplit, word = r"(?!(?<=\r)\n)", r"\w"
        if text in ("^", "$") and "m" in self._flags:
            start = rf"(?:\A|(?<=[{LINE_ENDS}]){unsplit})(?!\Z)"
            return start if text == "^" else rf"(?:\Z|{unsplit}(?=[{LINE_ENDS}]))", None
        if text in ("$", "\\Z"):
            self._has_end = True
            return rf"(?:\Z|{unsplit}(?=(?:\r\n|[{LINE_ENDS}])\Z))", "$"
        if re.fullmatch(r"\\[1-9]", text) and "i" not in self._flags:
            return f"(?:{text})", None
        edge = f"(?<={word})(?!{word})|(?<!{word})(?={word})"
        return {
            "^": (r"\A", "^"), "\\A": (r"\A", "^"), "\\z": (r"\Z", "$"),
            "\\b": (f"(?:{edge})", None), "\\B": (f"(?!{edge})", None),
        }.get(text)  # fmt: skip

    def _character(self, character: str) -> None:
        if "i" in self._flags and character.isascii() and character.isalpha():
            self._add(*[f"[{character}{character.swapcase()}]"] * 2)
        else:
            self._literal = None if self._literal is None else self._literal + character
            self._python.append(re.escape(character))
            self._sql.append(_in_sql(ord(character)))

    def _group(self, group: re.Match[str]) -> bool:
        before = set(self._flags)
        on, _, off = (group["flags"] or "").partition("-")
        if set(on) - set("ims"):
            raise ValueError("of the flags, only i, m and s are supported")
        self._flags = (self._flags | set(on)) - set(off)
        if group["end"] == ")":
            return True
        opening = "(?:" if group["end"] else group[0]
        self._add(*((f"(?P<{group['name']}>", "(") if group["name"] else (opening, None if group["look"] else opening)))
        empty = self._alternatives()
        if not self._take(")"):
            raise ValueError("a ( is not closed")
        self._add(")", ")")
        self._flags = before
        return empty or group["look"] not in (None, ">")

    def _class(self) -> tuple[str, str | None]:
        """A set in brackets. One with sets inside it becomes a choice, or a row of tests, for Python."""
        negated, start = self._take("^"), self._at
        tokens: list[re.Match[str]] = []
        ranges: Ranges = []
        inner: list[str] = []
        tests: list[str] = []

        def union() -> str:
            return "|".join([*([self._set(tokens, ranges)[0]] if tokens or ranges else []), *inner])

        while self._at == start or not self._take("]"):
            if self._take("&&"):
                tests.append(f"(?={union()})")
                tokens, ranges, inner = [], [], []
            elif self._take("["):
                inner.append(self._class()[0])
            elif (token := self._match(_TOKEN)) is None:
                raise ValueError("a [ is not closed")
            elif (text := _characters(token)) is None:
                tokens.append(token)
            elif len(text) == 1 and self._match(re.compile(r"-(?![][]|\Z)")):
                last = _characters(self._match(_TOKEN) or token) or ""
                if len(last) != 1 or last < text:
                    raise ValueError("a range runs backwards")
                ranges.append((ord(text), ord(last)))
            else:
                ranges += [(ord(one), ord(one)) for one in text]
        if not inner and not tests:
            return self._set(tokens, ranges, negated)
        whole = f"(?:{''.join(tests)}(?:{union()}))"
        return f"(?:(?!{whole})(?s:.))" if negated else whole, None

    def _set(self, tokens: list[re.Match[str]], ranges: Ranges, negated: bool = False) -> tuple[str, str]:
        ranges, categories = list(ranges), []
        for token in tokens:
            name = token["property"] or token["letter"] or token["escaped"].lower()
            opposite = (token["sign"] or token["escaped"]).isupper()
            if name in _CLASSES and (len(name) > 1) == bool(token["sign"]):
                ends = list(map(ord, _CLASSES[name]))
                found = list(zip(ends[::2], ends[1::2], strict=True))
                ranges += _complement(found) if opposite else found
            elif token["sign"] and re.fullmatch("(Is)?([LMNPSZ][a-z]?|C[cf])", name) and "i" not in self._flags:
                categories.append((name.removeprefix("Is"), opposite))
            else:
                raise ValueError(f"{token[0]} is not supported")
        if "i" in self._flags:
            letters = (
                code for code in range(65, 123) if chr(code).isalpha() and any(a <= code <= b for a, b in ranges)
            )
            ranges += [(code ^ 32, code ^ 32) for code in list(letters)]
        return _spelt(ranges, categories, negated)


def _characters(token: re.Match[str]) -> str | None:
    """What a token stands for, unless that is a class."""
    if digits := token["long"] or token["hex"] or token["unicode"]:
        if 0xD800 <= int(digits, 16) <= 0xDFFF:
            raise ValueError("write a character beyond U+FFFF as \\x{1F600}")
        return chr(int(digits, 16))
    if token["octal"]:
        return chr(int(token["octal"], 8))
    if escaped := token["escaped"]:
        return _CONTROLS.get(escaped, None if escaped.isascii() and escaped.isalnum() else escaped)
    return token["plain"] or token["quoted"]


def _complement(ranges: Ranges) -> Ranges:
    edges = [-1, *(edge for pair in ranges for edge in pair), _LAST + 1]
    return [(low + 1, high - 1) for low, high in zip(edges[::2], edges[1::2], strict=True) if high - low > 1]


@cache
def _category(name: str) -> Ranges:
    inside = groupby(range(0x32400), lambda code: unicodedata.category(chr(code)).startswith(name))
    if not (ranges := [(codes[0], codes[-1]) for wanted, run in inside if wanted and (codes := list(run))]):
        raise ValueError(f"there is no category {name}")
    return ranges


def _in_sql(code: int) -> str:
    return f"\\x{{{code:X}}}" if not 32 <= code < 127 else re.sub(r"[^\w @,;:/'\"<>=!%]", r"\\\g<0>", chr(code))


def _spelt(ranges: Ranges, categories: list[tuple[str, bool]], negated: bool) -> tuple[str, str]:
    if not ranges and not categories:
        return "(?s:.)", "(?s:.)"
    every = ranges + [one for name, no in categories for one in (_complement if no else list)(_category(name))]
    python = "".join(f"\\U{low:08X}-\\U{high:08X}" for low, high in every)
    sql = "".join(_in_sql(low) + f"-{_in_sql(high)}" * (high > low) for low, high in ranges)
    sql += "".join(f"\\{'P' if opposite else 'p'}{{{name}}}" for name, opposite in categories)
    return f"[{'^' * negated}{python}]", f"[{'^' * negated}{sql}]"


@lru_cache(maxsize=256)
def replacement(pattern: str, text: str) -> tuple[str | int, ...]:
    """Its pieces of text and numbers of groups. Raises a ValueError or a KeyError where Java throws."""
    compiled, pieces = regex(pattern).python, list[str | int]()
    for piece in _REPLACEMENT.finditer(text):
        digits = piece["digits"]
        if piece["bad"] or (digits and int(digits[0]) > compiled.groups):
            raise ValueError(text)
        if digits:
            size = max(n for n in range(1, len(digits) + 1) if int(digits[:n]) <= compiled.groups)
            pieces += [int(digits[:size]), digits[size:]]
        else:
            pieces.append(compiled.groupindex[piece["name"]] if piece["name"] else piece["escaped"] or piece["plain"])
    return tuple(pieces)


def matches(text: str, pattern: str, most: int = 0) -> list[re.Match[str]]:
    """After an empty match Java moves on by a character, where Python would try a longer match in the same place."""
    found, at, search = list[re.Match[str]](), 0, regex(pattern).python.search
    while at <= len(text) and not 0 < most <= len(found) and (match := search(text, at)):
        found.append(match)
        at = match.end() + (not match[0])
    return found


def sql_matches(text: str, pattern: str) -> str:
    return str(bool(regex(pattern).python.fullmatch(text)))


def sql_finds(text: str, pattern: str) -> str:
    return str(bool(regex(pattern).python.search(text)))


def sql_replace(text: str, pattern: str, new: str, most: int) -> str:
    pieces, at = [], 0
    for match in matches(text, pattern, most):
        pieces.append(text[at : match.start()])
        pieces += [piece if isinstance(piece, str) else match[piece] or "" for piece in replacement(pattern, new)]
        at = match.end()
    return "".join(pieces) + text[at:]


def sql_split(text: str, pattern: str, limit: int) -> str:
    cuts = [match for match in matches(text, pattern) if match.end()][: limit - 1 if limit > 0 else None]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    parts = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    while cuts and not limit and parts and not parts[-1]:
        parts.pop()
    return json.dumps(parts)
