"""No password is imported. Each becomes a reference to an environment variable."""

from __future__ import annotations

import re
from collections.abc import Callable

from talend_nb import secrets
from talend_nb.importer.studio.items import TalendParameter
from talend_nb.importer.studio.java import TOKEN
from talend_nb.language.model.values import Code

_BEFORE_LITERAL = re.compile(
    r"""(?x) (?: (\w+) (?: \s*= | "\s*, | \s*\( ) | getConnection \s*\( [^,;]+ , [^,;]+ , ) \s*\Z"""
)
REDACTED = "(not imported)"


def is_secret(name: str, parameter: TalendParameter | None = None) -> bool:
    if parameter and parameter.kind in ("CHECK", "RADIO"):
        return False
    return bool((parameter and "PASSWORD" in parameter.kind) or secrets.mentions_secret(name))


def holds_secret(text: str) -> bool:
    """Whether it is a URL or a connection string with a password in it."""
    return scrubbed(text) != text


def scrubbed(text: str) -> str:
    """For text that is only read."""
    return without_secrets(re.sub(r"\S+", lambda word: secrets.scrubbed(word[0]), secrets.scrubbed(text)), None)


def without_secrets(java: str, stand_in: Callable[[str], str] | None) -> str:
    """Java with other Java, or else stars, in the place of each password that is written out in it."""

    def replaced(token: re.Match[str]) -> str:
        literal = token[0]
        if literal.lstrip().startswith("/") and stand_in:
            return re.sub(r"(?<=/[/*]).*", lambda line: scrubbed(line[0]), literal)
        if literal[0] != '"':
            return literal
        before = _BEFORE_LITERAL.search(java, max(0, token.start() - 200), token.start())
        is_assigned = before and (not before[1] or secrets.is_secret_name(before[1]))
        if is_assigned and re.fullmatch(r'"(?=.*\w)\S{3,}"', literal):
            return stand_in(literal[1:-1]) if stand_in else '"***"'
        spans = [(start + 1, end + 1) for start, end in secrets.places(literal[1:-1])]
        literal = secrets.replaced(literal, spans, lambda secret: f'" + {stand_in(secret)} + "' if stand_in else "***")
        is_called = java[token.end() :].lstrip().startswith(".") if spans and stand_in else False
        return f"({literal})" if is_called else literal.removesuffix(' + ""')

    return TOKEN.sub(replaced, java) if '"' in java else java


def environment_name(*words: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_") or "PASSWORD"


def from_environment(*words: str, required: bool = True) -> Code:
    name = environment_name(*words)
    return Code(f"env('{name}')" if required else f"env('{name}', '')")
