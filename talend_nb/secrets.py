"""What a secret is, and how it is masked. Messages, logs, exports and the importer all go by this.

A secret is the value of a password, whatever is made from one, and what stands in text at one of the `places` for
one. Masking is for text that is shown or logged, and is never applied to data.
"""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from urllib.parse import quote, quote_plus, unquote

MASK = "********"

# These are compiled when first used, which most runs never come to.
_PASSWORD = r"pass(?:word|wd|phrase|wort)|pwd|kennwort|(?<![a-z])(?:pass|pw|mdp)(?![a-z])|(?-i:(?<=[a-z])P(?:ass|w)\b)"
_CERTAIN = rf"{_PASSWORD}|secret|token|credentials?|(?:api|access|account|private|secret)[_-]?key"
_LIKELY = rf"{_CERTAIN}|auth(?!or(?!iz))|key(?!word)|cookie|signature|(?<![a-z])(?:sig|appid)(?![a-z])"
_NAME = rf"[\w.-]{{0,40}}?(?:{_CERTAIN})\d*"
"""One that ends so: `token_url` holds no secret."""
_PARAMETER = rf"[\w.-]{{0,40}}?(?:{_LIKELY})[\w.-]{{0,40}}"
"""Of a URL or a header, where far fewer names are innocent."""
PLAIN_KEY = r"(?-i:key=[a-z_]{1,15}(?![\w%-]))"
"""A sort key or the like."""
_PAIRS = r"\A(?:[\w.:/-]+(?:\ \w+){0,2}(?:=[^;=]*)?;\ ?|\w+=[^\s;]+\ )*"
_WORD = r"""[^\s;&"'\\]+"""
_ARGUMENT = rf"""(?<=')[^'\n]+(?=') | (?<=")[^"\\\n]+(?=") | (?!-){_WORD}"""

_IN_URL = r"""\w://[^/\s:"']*:(?!\d+[/?#])(?P<secret>[^/\s"']+|[^\s"'@]+)(?=@)"""
_PLACES = [
    _IN_URL,
    *(
        f"(?ixs){place}"
        for place in (
            rf"""(?<=\S)[?&] (?!{PLAIN_KEY}) {_PARAMETER} = (?P<secret> [^\s&\#"'\\]+ )""",
            rf"""(?=(?-i:\A[A-Z\d_]+=[^;]*\Z)) {_NAME} = (?P<secret> .+ )""",  # of an environment
            rf"""(?: {_PAIRS} | ; ) {_NAME} = (?P<secret> \{{[^}}]*\}} | '[^']*' | [^;"'\\]+(?=;) | {_WORD} )""",
            rf"""(?: (?<![\w-])-- {_NAME} [=\ ] | (?:-D|\bexport\ ) {_NAME} = ) ['"]? (?P<secret> {_ARGUMENT} )""",
            rf"""(?: \bmysql\w*(?:\.exe)?\ [^"\n]*? (?-i:\ -p) | \bsshpass\ -p\ ? ) (?P<secret> {_WORD} )""",
            rf"""\ (?:-u|--user)\ [^\s:]+: (?P<secret> {_WORD} )""",
            rf"""(?: \A | -H\ ['"]? ) (?=[\w-]*(?:-|auth|cookie)) {_PARAMETER} :\ * (?P<secret> [^"'\n]+ )""",
            rf"""(?<![\w\ ]) (?:Bearer|Basic)\ (?=\S{{12}}) (?P<secret> {_WORD} )""",
            rf"""" {_NAME} \\?" \s*:\s* \\?" (?P<secret> (?:[^"\\]|\\.(?=[^"]*"))+? )(?=\\?"\s*(?:[,}}]|\Z))""",
            rf"""" {_NAME} " \s*:\s* (?P<secret> \d{{4,}} )""",
            rf"""< {_NAME} > (?P<secret> [^<\n]+ ) </""",
            r"""(?: identified\ by | \b(?:user|role)\ [^';]*?\bpassword ) \ ' (?P<secret> [^']+ )""",
        )
    ),
]
_MAY_HAVE_PLACES = rf"(?i)://|mysql|-u |--user|bearer|basic|identified|{_LIKELY}"
_HOLE = r"\$\{[^{}]*\}|[$%]\(?\w+[)%]?s?|[?]|:[\w.]+"
"""What stands for a value, in our text, a shell's or SQL's."""
_QUOTED = r""""(?:[^"\n]|"")*"?|'(?:[^'\n]|'')*'?"""
_ASSIGNED = rf"""(?:(\w+)\s*:\s*)?(\w+)(?:\s+not\s+null)?["']?\s*=\s*((?:{_QUOTED}|`(?!context\.)[^`(]*`|[^\s,)`])+)"""
_IN_LIST = rf"""(?i)[\[,]\s*["']{_PARAMETER}[:=] *(?P<secret>(?!\$\{{)[^"']+)"""
_GIVEN_A_PASSWORD = r"""(?ix)
        (?: (?: pass(?:word|wd|phrase|wort) | pwd | kennwort | secret\w* | api_?key | authorization )
            (?: (?: ["']\]? | :\ *str )? \s* [:=] )
          | put\( "\w*(?:password|pwd)" , | identified\ by | (?:user|role)\ .*password | ,\s* secret
        ) \s* \Z"""
_OF_A_CONNECTION = {"host", "port", "database", "user", "path", "url", "timeout", "link"}
_TELLING_START = 8
"""So much of a secret's start is masked where a message has cut off the rest."""

Place = tuple[int, int]


def is_secret_name(name: str) -> bool:
    """Whether a variable or an option of this name holds a secret."""
    return bool(re.fullmatch(f"(?i){_NAME}", name))


def mentions_secret(text: str) -> bool:
    """For a setting whose meaning is not known, where it is better to lose it than to copy a password."""
    return bool(re.search(f"(?i){_CERTAIN}", text))


def is_secret_parameter(name: str) -> bool:
    """Whether a header, or a parameter of a request, holds one."""
    return bool(re.fullmatch(f"(?i){_PARAMETER}", name.strip()))


def places(text: str, with_holes: bool = False) -> list[Place]:
    """Where it has secrets written out: in a URL, a connection string, an environment, a command, a header or JSON."""
    found: list[Place] = []
    matches = (
        (match for place in _PLACES for match in re.finditer(place, text)) if re.search(_MAY_HAVE_PLACES, text) else ()
    )
    for start, end in sorted((match.span("secret") for match in matches), key=lambda place: (place[0], -place[1])):
        written = "${" not in text[max(0, start - 1) : end] and not re.fullmatch(_HOLE, text[start:end].strip("'"))
        if (written or with_holes) and (not found or start >= found[-1][1]):
            found.append((start, end))
    return found


def places_in_code(code: str) -> list[Place]:
    return [place for _, found in literals_in_code(code) for place in found]


def literals_in_code(code: str) -> Iterator[tuple[Place, list[Place]]]:
    """Each literal that holds secrets or is given to something called password, with the places of those."""
    for literal in re.finditer(_QUOTED, code) if re.search(_MAY_HAVE_PLACES, code) else ():
        start, end = literal.start() + 1, literal.end() - 1
        before = code[max(0, start - 60) : start - 1]
        if re.search(_GIVEN_A_PASSWORD, before):
            found = (
                [(start, end)] if re.fullmatch(r"(?=.*\w)(?!.*\$?\{)(?:Bearer |Basic )?\S{3,}", code[start:end]) else []
            )
        else:
            found = [(start + a, start + b) for a, b in places(code[start:end])]
            if before[-1:] == "f" or code.startswith(".format", end + 1):  # Python fills in its braces
                found = [(a, b) for a, b in found if code[a] != "{"]
        if found:
            yield literal.span(), found


def replaced(text: str, found: Sequence[Place], stand_in: Callable[[str], str]) -> str:
    """Places that overlap count as one."""
    joined: list[Place] = []
    for start, end in sorted(found):
        first, last = joined.pop() if joined and start < joined[-1][1] else (start, end)
        joined.append((first, max(last, end)))
    pieces, done = [], 0
    for start, end in joined:
        pieces += [text[done:start], stand_in(text[start:end])]
        done = end
    return "".join(pieces) + text[done:]


def scrubbed(text: str) -> str:
    """For text that nothing reads but people."""
    return replaced(text, places(text), lambda secret: "***")


def without_passwords(text: str) -> str:
    """With the password of each URL hidden."""
    return replaced(text, [match.span("secret") for match in re.finditer(_IN_URL, text)], lambda secret: "***")


def places_in_line(line: str, passwords: Iterable[str], of_connection: bool) -> list[Place]:
    """Of a line of a job, which may be wrong in any way. `passwords` are its variables of that type."""
    found = places_in_code(line)
    for match in re.finditer(_ASSIGNED, line):
        names, quoted = [name for name in match.groups()[:2] if name], match[3][0] in "\"'"
        unknown = of_connection and quoted and match[2].lower() not in _OF_A_CONNECTION
        if unknown or any(name in passwords or _may_mean_secret(name) for name in names):
            found += [] if re.fullmatch(_HOLE, match[3].strip("\"'")) and "${" in match[3] else [match.span(3)]
    unnamed = re.finditer(rf"[(,]\s*({_QUOTED})", line) if of_connection else ()
    found += [match.span("secret") for place in (_IN_URL, _IN_LIST) for match in re.finditer(place, line)]
    return [*found, *(match.span(1) for match in unnamed)]


@lru_cache(maxsize=1024)
def _may_mean_secret(name: str) -> bool:
    from difflib import get_close_matches

    return is_secret_name(name) or bool(get_close_matches(name.lower()[-9:], ["password", "token", "secret"], 1, 0.75))


class Secrets:
    """Those that a run has come across."""

    def __init__(self, values: Iterable[object] = ()):
        self._spellings: set[str] = set()
        self.add(values)

    def add(self, values: Iterable[object]) -> None:
        for text in (str(value) for value in values if value):
            if text not in self._spellings:
                self._spellings |= _spellings(text)

    def find_in(self, text: str) -> None:
        """A short word at such a place may be innocent, and masking it would garble every message."""
        self.add(text[start:end].strip("{}'") for start, end in places(text) if end - start > 5)

    def update(self, other: Secrets) -> None:
        self._spellings |= other._spellings

    def masked(self, text: str) -> str:
        found = [place for secret in list(self._spellings) for place in _places_of(secret, text)]
        return without_passwords(replaced(text, found, lambda secret: MASK))


def _spellings(secret: str) -> set[str]:
    """As URLs, JSON, Python, SQL and HTTP spell it."""
    url = {quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace"), unquote(secret)}
    coded = (
        {b64encode(secret.encode(errors="replace")).decode().rstrip("=")} if len(secret) >= _TELLING_START else set()
    )
    return {secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], secret.replace("'", "''"), *url, *coded}


def _places_of(secret: str, text: str) -> Iterator[Place]:
    """A long one is found in any letter case, and also where its end was cut off."""
    flags = re.IGNORECASE if len(secret) >= _TELLING_START else 0
    for match in re.finditer(re.escape(secret[:_TELLING_START]), text, flags):
        start, pairs = match.start(), zip(secret, text[match.start() : match.start() + len(secret)], strict=False)
        end = start + len(list(takewhile(lambda pair: pair[0].lower() == pair[1].lower(), pairs)))
        if end - start == len(secret) or text[end : end + 1] in ("", "'", '"') or text[end : end + 3] == "...":
            yield start, end
