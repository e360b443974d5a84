"""Sending mail."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.services.calls import Login
from talend_nb.runtime.storage.input_files import existing_file

if TYPE_CHECKING:
    from email.message import EmailMessage

_PORTS = {"starttls": 587, "ssl": 465, "none": 25}


def is_local(host: str) -> bool:
    """Whether what is sent to it stays on this machine."""
    return host in ("localhost", "127.0.0.1", "::1")


@option_group
class MailOptions:
    host: str = option("The SMTP server, such as smtp.example.org")
    sender: str = option("The From address, such as etl@example.org")
    to: tuple[str, ...] = option("The recipients: a list of addresses, or text with ; between them")
    cc: tuple[str, ...] = option("Addresses that get a copy", ())
    bcc: tuple[str, ...] = option("Addresses that get a blind copy", ())
    subject: str = option("The subject line", "")
    message: str = option("The body of the mail", "")
    html: bool = option("Send the message as HTML. Values from ${...} are escaped", False, fixed=True)
    attachments: tuple[str, ...] = option("Files to attach. For a folder, all files in it are attached", ())
    on_missing: Literal["fail", "skip"] = option(
        "If an attachment is missing: fail is an error, skip sends the mail without it", "fail"
    )
    importance: Literal["high", "normal", "low"] = option("The priority that mail programs show", "normal")
    on_error: Literal["fail", "skip"] = option("If the mail cannot be sent: fail stops the job, skip goes on", "fail")
    port: int | None = option("The server's port. By default 587 for starttls, 465 for ssl, 25 for none", None)
    security: Literal["starttls", "ssl", "none"] | None = option(
        "ssl encrypts from the start, starttls after connecting, none not at all. By default ssl on port 465, none "
        "for localhost, otherwise starttls",
        None,
    )


@dataclass(frozen=True, kw_only=True)
class SendMail(MailOptions, Login, Action):
    def act(self, pass_: Pass) -> None:
        with pass_.tolerating(self.node, self.on_error):
            self._send(pass_.session)

    def _send(self, session: Session) -> None:
        import smtplib
        import ssl

        session.state.conceal([self.password])
        mail = self._mail(session)
        security = self.security or ("ssl" if self.port == 465 else "none" if is_local(self.host) else "starttls")
        port = self.port or _PORTS[security]
        try:
            trust = ssl.create_default_context(cafile=self.ca_file and session.environment.path(self.ca_file))
            if security == "ssl":
                server: smtplib.SMTP = smtplib.SMTP_SSL(self.host, port, timeout=self.timeout, context=trust)
            else:
                server = smtplib.SMTP(self.host, port, timeout=self.timeout)
            with closing(server):
                if security == "starttls":
                    server.starttls(context=trust)
                if self.user:
                    server.login(self.user, self.password or "")
                refused = server.send_message(mail)
                with suppress(OSError):  # the mail has been taken
                    server.quit()
        except (OSError, UnicodeError) as error:
            hint = 'To send without encryption, set security="none".' if "STARTTLS" in str(error) else None
            raise JobError(f"{self.host}:{port} did not take the mail: {_said(error)}", hint=hint) from None
        if refused:
            raise JobError(f"{self.host} refused {', '.join(refused)}; the others were sent the mail")

    def _mail(self, session: Session) -> EmailMessage:
        import mimetypes
        from email.message import EmailMessage
        from email.utils import formatdate, make_msgid

        mail = EmailMessage()
        self._address(mail)
        mail["Subject"] = re.sub(r"\s+", " ", self.subject or "")
        mail["Date"] = formatdate(localtime=True)
        mail["Message-ID"] = make_msgid(domain=mail["From"].addresses[0].domain)
        mail.set_content(self.message or "", subtype="html" if self.html else "plain", cte="quoted-printable")
        if self.importance != "normal":
            mail["X-Priority"] = "1" if self.importance == "high" else "5"
        for path in self._files(session):
            type, packing = mimetypes.guess_type(path.name)
            main, _, sub = (type if type and not packing else "application/octet-stream").partition("/")
            mail.add_attachment(path.read_bytes(), maintype=main, subtype=sub, filename=path.name)
        return mail

    def _address(self, mail: EmailMessage) -> None:
        for name, given in (("From", (self.sender,)), ("To", self.to), ("Cc", self.cc), ("Bcc", self.bcc)):
            # Talend separates addresses with semicolons.
            text = ", ".join(one.strip() for item in given for one in (item or "").split(";") if one.strip())
            if text or name in ("From", "To"):
                with suppress(ValueError, IndexError):
                    mail[name] = text
                if not text or not mail[name] or not all(a.username and a.domain for a in mail[name].addresses):
                    raise JobError(f"{name} holds {text!r}, which is not a mail address")

    def _files(self, session: Session) -> Iterator[Path]:
        for written in self.attachments:
            path = session.environment.path(written)
            if written and path.is_dir():
                yield from sorted(one for one in path.iterdir() if one.is_file())
            elif path.exists() or self.on_missing == "fail":
                yield existing_file(path, written)
            else:
                session.skip(self.node, "file", f"skipped {written}, which does not exist")


def _said(error: Exception) -> str:
    if refused := getattr(error, "recipients", None):
        return f"it refused {', '.join(refused)}"
    said = getattr(error, "smtp_error", None)
    return said.decode(errors="replace") if isinstance(said, bytes) else getattr(error, "strerror", None) or str(error)
