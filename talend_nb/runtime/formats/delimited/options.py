"""Checks of text options. They run when the job is checked, and again on values that only a run can compute."""

import codecs
import re
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.options import option


def unescaped(text: str) -> str:
    return text.replace(r"\t", "\t").replace(r"\r", "\r").replace(r"\n", "\n")


def separator_of(text: str) -> str:
    separator = unescaped(text)
    if not separator or any(character in separator for character in '"\r\n\0'):
        raise JobError(f'"{text}" cannot be the separator', hint='Give plain text, such as ";", "::" or "\\t".')
    return separator


def quote_of(text: str) -> str:
    if len(text) > 1 or not text.isascii() or text.isalnum() or text.isspace():
        raise JobError(f"{text} cannot be the quote", hint='Give one character, or "" for none.')
    return text


def keeps_ascii(codec: codecs.CodecInfo) -> bool:
    """Whether ASCII text is sure to have the same bytes in it, whatever came before."""
    return bool(re.fullmatch(r"utf-8|ascii|iso8859-\d+|cp125\d", codec.name))


def codec_of(encoding: str) -> codecs.CodecInfo:
    try:
        "".encode(encoding)  # refuses codecs that are not for text
        return codecs.lookup(encoding)
    except (LookupError, ValueError):
        hint = "The usual ones are UTF-8, windows-1252, ISO-8859-1, ISO-8859-15 and UTF-16."
        raise JobError(f'there is no encoding "{encoding}"', hint=hint) from None


def encoding_option() -> Any:
    return option("The file's character encoding, such as UTF-8 or windows-1252", "UTF-8", check=codec_of)
