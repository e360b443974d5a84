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

    host: str = option("The SMTP server")
    sender: str = option("The address that it comes from")
    to: tuple[str, ...] = option("The addresses that it goes to: a list, or text with ; between them")
    cc: tuple[str, ...] = option("Those that get a copy", ())
    bcc: tuple[str, ...] = option("Those that get a copy unseen", ())
    subject: str = option("The subject", "")
    message: str = option("The text", "")
    html: bool = option("Whether the text is HTML. Values in it are then escaped", False, fixed=True)
    attachments: tuple[str, ...] = option("Files to attach; a folder stands for the files in it", ())
    on_missing: Literal["fail", "skip"] = option("What a missing attachment does", "fail")
    importance: Literal["high", "normal", "low"] = option("How the mail is marked", "normal")
    on_error: Literal["fail", "skip"] = option("What a mail that cannot be sent does", "fail")
    port: int | None = option("The server's port; by default 587, 465 or 25, as security says", None)
    security: Literal["starttls", "ssl", "none"] | None = option(
        "The encryption; by default ssl on port 465, none to this machine, and else starttls", None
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
