"""No password is imported. Each becomes a reference to an environment variable."""

from __future__ import annotations

import re

from talend_nb.errors import without_passwords
from talend_nb.model.values import Code
from talend_nb.studio.items import Parameter

_SECRET = re.compile(
    r"(?i)passw|passphrase|pwd|(?<![a-z])(?:pass|mdp|pw)(?![a-z])|secret|token|(?:api|access|private)_?key"
)
_CAMEL_PASS = re.compile(r"[a-z](?:Pass|Pw)(?![a-z])")
_INLINE = re.compile(r"(?i)\b((?:password|pwd|secret|token|api_?key)=)[^\s;&\"']+")
WITHHELD = "(not imported)"


def is_secret(name: str, parameter: Parameter | None = None) -> bool:
    if parameter and parameter.kind in ("CHECK", "RADIO"):
        return False
    return bool((parameter and "PASSWORD" in parameter.kind) or _SECRET.search(name) or _CAMEL_PASS.search(name))


def holds_secret(text: str) -> bool:
    """Whether it is a URL or a connection string with a password in it."""
    return scrubbed(text) != text


def scrubbed(text: str) -> str:
    return _INLINE.sub(r"\1***", without_passwords(text))


def from_environment(*words: str, required: bool = True) -> Code:
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_") or "PASSWORD"
    return Code(f"env('{name}')" if required else f"env('{name}', '')")
