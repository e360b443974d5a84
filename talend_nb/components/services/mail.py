"""Sending mail."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.actions import OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.options import option
from talend_nb.components.services.base import FAMILY, Login, escaping
from talend_nb.runtime.engine.confined_paths import as_path
from talend_nb.runtime.engine.plan import Template, Wording
from talend_nb.runtime.services.mail import SendMail
from talend_nb.runtime.services.texts import Markup


@dataclass(frozen=True, kw_only=True)
class Mail(OnceOrEachRow, Login):
    """Send a mail, once or for each row of an input. Previews and tests send nothing."""

    talend_name = "tSendMail"
    family = FAMILY
    icon = "mail"
    spellings = {"from": "sender", "body": "message", "username": "user", "smtp_host": "host", "smtp_port": "port"}
    example = """
        context:
            host: varchar
            port: int = 587
        tell = tSendMail(host="${context.host}", port="${context.port}", sender="etl@example.org",
                         to="team@example.org", subject="${job.name} has run", attachments="orders.csv")
    """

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

    def action(self, site: Site) -> SendMail:
        message = escaping(self.message, Markup) if self.html else _worded(self.message)
        attachments = as_path(self.attachments, site.scope.dialect == "java")
        return self.as_step(
            SendMail,
            node=site.name,
            attachments=attachments,
            password=self.password,
            subject=_worded(self.subject),
            message=message,
        )


def _worded(text: str) -> str:
    """A mail that tells of a failure must not be lost for a null."""
    return Wording(text) if isinstance(text, Template) else text
