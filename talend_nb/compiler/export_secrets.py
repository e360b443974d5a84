"""Secrets that are written out in a job's text. An exported script takes them from the environment instead."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import accumulate, count
from typing import Any

from talend_nb import secrets
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.engine.plan import Formula, Secret, Template, Variable
from talend_nb.runtime.engine.state_keys import read_by
from talend_nb.runtime.types import sql


class ExportSecrets:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        """What each environment variable is to hold."""
        self._names: dict[tuple[str, str], str] = {}

    def safe(self, value: Any, node: str, is_code: bool = False) -> Any:
        """Any one part of a Plan. The parts inside it are each given in their turn."""
        if isinstance(value, Variable) and value.is_secret:
            name = value.column.name
            values = {
                context: self._whole(f"TJOB_{name}", f"the password context.{name}") if _is_written(text) else text
                for context, text in value.values.items()
            }
            return replace(value, values=values)
        if isinstance(value, Connection) and value.password and not read_by(value.password):
            return replace(value, password=self._whole(f"TJOB_{value.name}_PASSWORD", f"the password of {value.name}"))
        if isinstance(value, tuple) and all(isinstance(word, str) for word in value):
            return _with_secret_words(value)
        return self._text(value, node, is_code) if isinstance(value, str) else value

    def _whole(self, name: str, what: str) -> Formula:
        self.notes[name := name.upper()] = f"\n\nSet {name} to {what}."
        missing = sql.literal(f"{what} is not given: set {name}")
        return Formula(f"coalesce({sql.variable(f'env.{name}')}, error({missing}))")

    def _text(self, text: str, node: str, is_code: bool) -> str:
        if isinstance(text, Secret):
            return Template(f"${{{self._key(node, text, 'a password, token, header or parameter')}}}")
        is_code = is_code or isinstance(text, Formula)
        found = secrets.places_in_code(text) if is_code else secrets.places(text)
        if not found:
            return text
        if isinstance(text, Formula):
            joined = secrets.replaced(text, found, lambda secret: f"' || {sql.variable(self._key(node, secret))} || '")
            return type(text)(joined)
        kind = type(text) if isinstance(text, Template) else Template
        return kind(secrets.replaced(text, found, lambda secret: f"${{{self._key(node, secret)}}}"))

    def _key(self, node: str, secret: str, what: str = "a password or key inside a URL, a command or the like") -> str:
        """A secret that several steps of a component hold is asked for once."""
        if (node, secret) not in self._names:
            first = re.sub(r"\W", "_", f"TJOB_{node or 'context'}_SECRET".upper(), flags=re.ASCII)
            name = next(one for one in (first + f"_{n}" * (n > 1) for n in count(1)) if one not in self.notes)
            self._names[node, secret] = name
            self.notes[name] = f"\n\nSet {name} to {what} that the job's text had written out."
        return f"env.{self._names[node, secret]}"


def _with_secret_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """In a command, what makes a word a secret may be the word before it: `--password`."""
    found, ends = secrets.places(" ".join(words)), accumulate(len(word) + 1 for word in words)
    return tuple(
        Secret(word)
        if type(word) is str and not secrets.places(word) and any(end - len(word) - 1 <= a < end for a, _ in found)
        else word
        for word, end in zip(words, ends, strict=True)
    )


def _is_written(value: str | None) -> bool:
    """As against taken from the environment or from other variables."""
    if isinstance(value, Formula) and "error('the environment variable" in value:
        return False
    return bool(value) and not any(key.startswith("context.") for key in read_by(value))
