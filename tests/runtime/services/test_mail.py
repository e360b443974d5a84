from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.runtime.services.support import example, failure, free_port
from tests.support import job, rows, write


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
def inbox(tls):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"right", handled=False)

    inbox = Inbox()
    inbox.port = free_port()
    server = Controller(
        inbox, "127.0.0.1", inbox.port, authenticator=check, auth_require_tls=False, tls_context=tls.context
    )
    server.start()
    inbox.options = f'host="127.0.0.1", port={inbox.port}, from="a@example.org"'
    yield inbox
    server.stop()


def test_the_example(inbox):
    write("orders.csv", "id\n1\n")
    example("tSendMail").run(params={"host": "127.0.0.1", "port": inbox.port})
    [(_, mail)] = inbox
    assert [(a.get_filename(), a.get_content()) for a in mail.iter_attachments()] == [("orders.csv", "id\n1\n")]


def test_a_mail_for_each_row_in_which_values_stay_text(inbox):
    text = f"""
        p = tFixedFlowInput():
            name = '<é>' || chr(10) || 'Bcc: x@example.org'
        m = tSendMail(p, {inbox.options}, to="b@example.org; c@example.org", bcc="d@example.org",
                      subject="${{p.name}}", message="<b>${{p.name}}</b>", html=true, user="u", password="right")
    """
    assert (len(rows(text, "m")), inbox) == (1, [])
    job(text).run()
    [(recipients, mail)] = inbox
    assert recipients == ["b@example.org", "c@example.org", "d@example.org"]
    assert (mail["Subject"], mail["Bcc"]) == ("<é> Bcc: x@example.org", None)
    assert mail.get_content().startswith("<b>&lt;é&gt;")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ('to="nobody"', "not a mail address"),
        ('to="b@example.org", security="starttls"', "certificate verify failed"),
        ('to="b@example.org", user="u", password="wrong"', "credentials invalid"),
        ('to="b@example.org", attachments="gone.csv"', "does not exist"),
    ],
)
def test_a_failure_sends_nothing(inbox, options, said):
    assert said in failure(f"m = tSendMail({inbox.options}, {options})")
    assert inbox == []


def test_starttls(inbox, tls):
    job(f'm = tSendMail({inbox.options}, to="b@example.org", security="starttls", {tls.option})').run()
    assert len(inbox) == 1
