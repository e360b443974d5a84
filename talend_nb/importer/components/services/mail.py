"""Sending mail."""

from __future__ import annotations

import re

from talend_nb.importer.studio.java import on_one_line
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined, unescaped
from talend_nb.language.model.values import Value


@imports("tSendMail")
def send_mail(part: Part) -> None:
    """The text is sent as UTF-8. The certificate must be trusted, and STARTTLS is required if it is asked for."""
    part.ignore("SET_LOCALHOST USE_TWO_LINE_TOKEN")
    for table in ("HEADERS", "CONFIGS"):
        if part.rows(table):
            part.refuse(table)
    mode = part.raw("AUTH_MODE") or ("BASIC" if part.flag("NEED_AUTH", True) else "NO_AUTH")
    if mode not in ("BASIC", "NO_AUTH"):
        part.refuse("AUTH_MODE")
    part.ignore("NEED_AUTH")
    sender, html = part.text("FROM"), part.raw("TEXT_SUBTYPE") == "html"
    if part.flag("NEED_PERSONAL_NAME"):
        name = part.text("PERSONAL_NAME")
        is_plain = isinstance(name, str) and re.fullmatch(r"[\w -]+", name)
        sender = joined(name, " <", sender, ">") if is_plain else joined('"', name, '" <', sender, ">")
    message: Value = part.as_text(on_one_line(part.raw("MESSAGE")))
    starts, files = part.flag("STARTTLS"), tuple(part.as_text(row.get("FILE", "")) for row in part.rows("ATTACHMENTS"))
    part.write(
        host=part.text("SMTP_HOST"),
        port=part.number("SMTP_PORT"),
        security="ssl" if part.flag("SSL") else "starttls" if starts else "none",
        user=part.text("AUTH_USERNAME") if mode == "BASIC" else None,
        password=part.secret("AUTH_PASSWORD", "SMTP_PASSWORD") if mode == "BASIC" else None,
        sender=sender,
        to=part.text("TO"),
        cc=part.text("CC"),
        bcc=part.text("BCC"),
        subject=part.text("SUBJECT"),
        message=unescaped(message) if html else message,
        html=html,
        importance=part.raw("IMPORTANCE").lower() or None,
        attachments=tuple(filter(None, files)),
        on_missing="fail" if part.flag("CHECK_ATTACHMENT", True) or not files else "skip",
        on_error="fail" if part.flag("DIE_ON_ERROR", True) else "skip",
    )
