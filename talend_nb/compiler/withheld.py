"""Secrets that are written out in a job's text. An exported script takes them from the environment instead."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import count
from typing import Any

from talend_nb.errors import SECRET_NAME, URL_PASSWORD
from talend_nb.runtime import sql
from talend_nb.runtime.connectors.databases.connection import Connection
from talend_nb.runtime.keys import read_by
from talend_nb.runtime.plan import Formula, Secret, Template, Variable

_IN_QUERY = re.compile(rf"(?i)([?&]{SECRET_NAME})(?!\$\{{)[^&#\s]+")


class Withheld:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        """What each environment variable is to hold."""
        self._names: dict[tuple[str, str], str] = {}

    def safe(self, value: Any, node: str) -> Any:
        """Any one part of a Plan. The parts inside it are each given in their turn."""
        if isinstance(value, Variable) and value.column.type == "password":
            name = value.column.name
            values = {
                context: self._whole(f"TJOB_{name}", f"the password context.{name}") if _is_written(text) else text
                for context, text in value.values.items()
            }
            return replace(value, values=values)
        if isinstance(value, Connection) and value.password and not read_by(value.password):
            return replace(value, password=self._whole(f"TJOB_{value.name}_PASSWORD", f"the password of {value.name}"))
        return self._text(value, node) if isinstance(value, str) else value

    def _whole(self, name: str, what: str) -> Formula:
        self.notes[name := name.upper()] = f"\n\nSet {name} to {what}."
        missing = sql.literal(f"{what} is not given: set {name}")
        return Formula(f"coalesce({sql.variable(f'env.{name}')}, error({missing}))")

    def _text(self, text: str, node: str) -> str:
        if isinstance(text, Secret):
            return Template(f"${{{self._key(node, text, 'a password, token, header or parameter')}}}")
        if re.match(r"(https?://|\$\{)", text) and _IN_QUERY.search(text):
            text = self._with_holes(text, _IN_QUERY, node)
        if not URL_PASSWORD.search(text):
            return text
        if isinstance(text, Formula):
            return type(text)(
                URL_PASSWORD.sub(lambda found: f"{found[1]}' || {sql.variable(self._key(node, found[0]))} || '", text)
            )
        return self._with_holes(text, URL_PASSWORD, node)

    def _with_holes(self, text: str, secrets: re.Pattern[str], node: str) -> Template:
        kind = type(text) if isinstance(text, Template) else Template
        return kind(secrets.sub(lambda found: f"{found[1]}${{{self._key(node, found[0])}}}", text))

    def _key(self, node: str, secret: str, what: str = "the password or key in a URL") -> str:
        """A secret that several steps of a component hold is asked for once."""
        if (node, secret) not in self._names:
            first = re.sub(r"\W", "_", f"TJOB_{node or 'context'}_SECRET".upper(), flags=re.ASCII)
            name = next(one for one in (first + f"_{n}" * (n > 1) for n in count(1)) if one not in self.notes)
            self._names[node, secret] = name
            self.notes[name] = f"\n\nSet {name} to {what} that the job's text had written out."
        return f"env.{self._names[node, secret]}"


def _is_written(value: str | None) -> bool:
    return bool(value) and not (isinstance(value, Formula) and "error('the environment variable" in value)
