import pytest
from django.utils import timezone

from qaproject.common.models import RateWindow
from qaproject.workspaces import notices
from tests.parallel import in_parallel


@pytest.fixture
def notice(workspace):
    for _ in range(2):
        notices.tell_admins(workspace=workspace, topic="key", subject="The key\nwas rejected", body="Check it.")


@pytest.mark.django_db(transaction=True)
def test_parallel_workers_mail_a_notice_once(notice, mailoutbox):
    in_parallel(*[notices.mail_unsent] * 4)
    assert [mail.subject for mail in mailoutbox] == ["[Clinic] The key was rejected"]


def test_a_notice_that_could_not_be_mailed_is_tried_again_later(notice, mailoutbox, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(notices, "send_mail", lambda *args, **kwargs: 0)
        notices.mail_unsent()
    for _ in range(2):
        RateWindow.objects.update(ends_at=timezone.now())
        notices.mail_unsent()
    assert len(mailoutbox) == 1
