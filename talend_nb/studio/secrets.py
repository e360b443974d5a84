"""No password is imported. Each becomes a reference to an environment variable."""

from __future__ import annotations

import re
from collections.abc import Callable

from talend_nb.errors import URL_PASSWORD, without_passwords
from talend_nb.model.values import Code
from talend_nb.studio.items import Parameter
from talend_nb.studio.java import TOKEN

_SECRET = re.compile(
    r"(?i)passw|passphrase|pwd|(?<![a-z])(?:pass|mdp|pw)(?![a-z])|secret|token|(?:api|access|account|private)[_-]?key"
)
_CAMEL_PASS = re.compile(r"[a-z](?:Pass|Pw)(?![a-z])")
_NAME = r"(?:pass(?:word|wd|phrase)|(?<![a-z])pass|pwd|secret|token|(?:api|access|secret|private)[_-]?key|appid)"
_INLINE = re.compile(rf"(?i)({_NAME}=)[^\s;&\"']+")
_IN_TEXT = re.compile(
    rf"""(?ix) (?: (?:[?&;]|--) [\w.-]*? {_NAME} = | [?&] (?:key|sig|signature) =
    | (?<![\w ])(?:Bearer|Basic)\ (?=\S{{12}})
    | \\" \w*? {_NAME} \\" \s*:\s* \\" | \b mysql\w* (?:\.exe)? \ [^"]*? (?-i:\ -p) | identified\ by\ '? )
    (?P<secret> [^\s;&"'\\]+ )"""
)
"""In a literal: a parameter of a URL or a command, a header, or a member of JSON."""
_BEFORE_LITERAL = re.compile(
    rf"""(?ix) (?: {_NAME} (?: \s*= | "\s*, | \s*\( ) | getConnection \s*\( [^,;]+ , [^,;]+ , ) \s*\Z"""
)
WITHHELD = "(not imported)"


def is_secret(name: str, parameter: Parameter | None = None) -> bool:
    if parameter and parameter.kind in ("CHECK", "RADIO"):
        return False
    return bool((parameter and "PASSWORD" in parameter.kind) or _SECRET.search(name) or _CAMEL_PASS.search(name))


def holds_secret(text: str) -> bool:
    """Whether it is a URL or a connection string with a password in it."""
    return scrubbed(text) != text


def scrubbed(text: str) -> str:
    """For text that is only read."""
    return without_secrets(_INLINE.sub(r"\1***", without_passwords(text)), None)


def without_secrets(java: str, stand_in: Callable[[str], str] | None) -> str:
    """Java with other Java, or else stars, in the place of each password that is written out in it."""

    def replaced(token: re.Match[str]) -> str:
        literal = token[0]
        if literal.lstrip().startswith("/") and stand_in:
            return re.sub(r"(?<=/[/*]).*", lambda line: scrubbed(line[0]), literal)
        if literal[0] != '"':
            return literal
        is_assigned = _BEFORE_LITERAL.search(java, max(0, token.start() - 200), token.start())
        if is_assigned and re.fullmatch(r'"(?=.*\w)\S{3,}"', literal):
            return stand_in(literal[1:-1]) if stand_in else '"***"'
        spans = [found.span("secret") for found in _IN_TEXT.finditer(literal)]
        spans += [found.span(2) for found in URL_PASSWORD.finditer(literal)]
        for start, end in sorted(spans, reverse=True):
            secret = f'" + {stand_in(literal[start:end])} + "' if stand_in else "***"
            literal = literal[:start] + secret + literal[end:]
        is_called = java[token.end() :].lstrip().startswith(".") if spans and stand_in else False
        return f"({literal})" if is_called else literal.removesuffix(' + ""')

    return TOKEN.sub(replaced, java) if '"' in java else java


def environment_name(*words: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_") or "PASSWORD"


def from_environment(*words: str, required: bool = True) -> Code:
    name = environment_name(*words)
    return Code(f"env('{name}')" if required else f"env('{name}', '')")
