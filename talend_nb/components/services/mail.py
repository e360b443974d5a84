"""Sending mail."""

from dataclasses import dataclass

from talend_nb.components.actions import OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.services.base import FAMILY, escaping
from talend_nb.runtime.engine.confined_paths import as_path
from talend_nb.runtime.engine.plan import Template, Wording
from talend_nb.runtime.services.calls import Login
from talend_nb.runtime.services.mail import MailOptions, SendMail
from talend_nb.runtime.services.texts import Markup


@dataclass(frozen=True, kw_only=True)
class Mail(MailOptions, OnceOrEachRow, Login):
    """Send a mail, once or for each row of an input. Previews and tests send nothing."""

    talend_name = "tSendMail"
    step_types = (SendMail,)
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
