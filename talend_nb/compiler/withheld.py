"""Secrets that are written out in a job's text. An exported script takes them from the environment instead."""

from __future__ import annotations

import re

from talend_nb.errors import SECRET_NAME, URL_PASSWORD
from talend_nb.runtime import sql
from talend_nb.runtime.plan import Formula, Secret, Template

_IN_QUERY = re.compile(rf"(?i)([?&]{SECRET_NAME})(?!\$\{{)[^&#\s]+")


class Withheld:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        """What each environment variable is to hold."""

    def safe(self, text: str, node: str) -> str:
        if isinstance(text, Secret):
            return Template(f"${{env.{self._variable(node, 'a password, token, header or parameter')}}}")
        if re.match(r"(https?://|\$\{)", text) and _IN_QUERY.search(text):
            text = self._with_holes(text, _IN_QUERY, node)
        if not URL_PASSWORD.search(text):
            return text
        if isinstance(text, Formula):
            return Formula(URL_PASSWORD.sub(lambda found: f"{found[1]}' || {sql.variable(self._key(node))} || '", text))
        return self._with_holes(text, URL_PASSWORD, node)

    def _with_holes(self, text: str, secrets: re.Pattern[str], node: str) -> Template:
        kind = type(text) if isinstance(text, Template) else Template
        return kind(secrets.sub(lambda found: f"{found[1]}${{{self._key(node)}}}", text))

    def _key(self, node: str) -> str:
        return f"env.{self._variable(node, 'the password or key in a URL')}"

    def _variable(self, node: str, what: str) -> str:
        name = first = re.sub(r"\W", "_", f"TJOB_{node or 'context'}_SECRET".upper(), flags=re.ASCII)
        number = 1
        while name in self.notes:
            name = f"{first}_{(number := number + 1)}"
        self.notes[name] = f"\n\nSet {name} to {what} that the job's text had written out."
        return name
