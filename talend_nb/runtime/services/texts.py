"""Templates in which a value stays one value, whatever characters it holds."""

import json
import re
from html import escape
from urllib.parse import quote

from talend_nb.errors import DataError
from talend_nb.runtime.engine.plan import Template


class Address(Template):
    """A URL. Only a value at its very start is itself taken as a URL."""

    def filled(self, hole: re.Match[str], text: str) -> str:
        if hole.start() == 0:
            return text
        if text in (".", "..") and "?" not in self[: hole.start()]:
            raise DataError(f'{hole[0]} is "{text}", which cannot be part of a URL\'s path')
        in_host = re.fullmatch(r"\w+://[^/?]*", self[: hole.start()]) and not self.in_login(hole)
        return quote(text, safe=":" if in_host else "")


class JsonText(Template):
    def filled(self, hole: re.Match[str], text: str) -> str:
        quoted = json.dumps(text, ensure_ascii=False)
        if re.sub(r"\\.", "", self[: hole.start()]).count('"') % 2:
            return quoted[1:-1]
        return text if re.fullmatch(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?", text) else quoted


class Markup(Template):
    """XML or HTML."""

    def filled(self, hole: re.Match[str], text: str) -> str:
        return escape(text)


class FormText(Template):
    def filled(self, hole: re.Match[str], text: str) -> str:
        return quote(text, safe="")


class DirectoryFilter(Template):
    def filled(self, hole: re.Match[str], text: str) -> str:
        return re.sub(r"[\\*()\0]", lambda found: f"\\{ord(found[0]):02x}", text)


class DirectoryName(Template):
    """A value that follows `=` is that of one attribute."""

    def filled(self, hole: re.Match[str], text: str) -> str:
        if not self[: hole.start()].endswith("="):
            return text
        return re.sub(r'[\\,+"<>;=#\0]|^ | $', lambda found: f"\\{ord(found[0]):02x}", text)
