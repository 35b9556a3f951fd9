import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.notifications.deliveries import channels, dispatch, outbox
from scoring.notifications.deliveries.destinations import Ping, add_endpoint
from scoring.notifications.deliveries.messages import Message
from scoring.notifications.deliveries.models import Delivery, Destination
from scoring.notifications.deliveries.tasks import send_deliveries
from tests.notifications.deliveries.receiver import Receiver, send_later
from tests.parallel import in_parallel

MESSAGE = Message("webhook.test", Ping(workspace="clinic"), "Title", "Text", "https://example.com/")


def queue(count=1):
    for _ in range(count):
        outbox.enqueue(Destination.objects.all(), MESSAGE)


def test_a_failure_is_retried_later_with_the_same_id_and_body(api, receiver, endpoint):
    receiver.script.append(503)
    queue()
    send_deliveries()
    send_deliveries()
    assert len(receiver.hooks) == 1
    send_later()
    first, second = receiver.hooks
    assert (first.headers["webhook-id"], first.raw) == (second.headers["webhook-id"], second.raw)
    [logged] = api.get("/qa/deliveries").json()["results"]
    assert (logged["state"], [attempt["status"] for attempt in logged["attempts"]]) == ("delivered", [503, 200])


def test_after_the_last_retry_admins_are_told_and_can_resend(api, workspace, receiver, endpoint):
    receiver.status = 500
    queue()
    for _ in range(12):
        send_later()
    assert (len(receiver.hooks), Delivery.objects.get().state) == (10, "failed")
    assert "was not delivered" in workspace.notice_set.get().subject

    receiver.status = 204
    assert api.post(f"/qa/webhooks/{endpoint['id']}/resend-failed").json() == {"queued": 1}
    send_deliveries()
    assert (Delivery.objects.get().state, workspace.notice_set.count()) == ("delivered", 0)


def test_gone_is_not_retried(receiver, endpoint):
    receiver.status = 410
    queue()
    send_deliveries()
    assert Delivery.objects.get().state == "failed"


def test_retry_after_rests_the_whole_endpoint(receiver, endpoint):
    receiver.status, receiver.answer_headers = 429, {"Retry-After": "600"}
    queue()
    send_deliveries()
    queue()
    send_deliveries()
    assert len(receiver.hooks) == 1
    assert all(each.next_try_at > timezone.now() + timedelta(minutes=9) for each in Delivery.objects.all())


def test_redirects_and_cookies_are_ignored(receiver, endpoint):
    receiver.status, receiver.answer_headers = 307, {"Location": receiver.url + "/moved", "Set-Cookie": "a=b"}
    queue()
    send_deliveries()
    send_later()
    assert [(hook.path, hook.headers.get("cookie")) for hook in receiver.hooks] == [("/hook", None)] * 2
    assert "Redirects are not followed" in Delivery.objects.get().last_attempt.error


def test_the_guard_is_asked_again_at_sending(settings, receiver, endpoint):
    settings.OUTBOUND_ALLOW = []
    queue()
    send_deliveries()
    assert receiver.hooks == []
    assert "private address" in Delivery.objects.get().last_attempt.error


def test_a_dead_endpoint_is_only_probed(receiver, endpoint):
    receiver.status = 500
    queue(30)
    send_deliveries()
    assert len(receiver.hooks) < outbox.FAILURES_BEFORE_RESTING + dispatch.PER_DESTINATION
    receiver.status = 200
    send_later()
    assert Delivery.objects.filter(state="delivered").count() == 30


def test_a_hanging_endpoint_does_not_hold_up_another(workspace, receiver, endpoint):
    others_done, waits = threading.Event(), []
    receiver.before_answer = lambda handler: len(receiver.hooks) == 12 and others_done.set()
    with Receiver() as slow:
        slow.before_answer = lambda handler: waits.append(others_done.wait(8))
        add_endpoint(workspace=workspace, url=slow.url, actor="Test")
        queue(12)
        send_deliveries()
    assert waits == [True] * 12


def test_an_answer_that_drips_is_cut_off(monkeypatch, receiver, endpoint):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
        for _ in range(200):
            handler.wfile.write(b"A: b\r\n")
            time.sleep(0.02)

    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.2)
    receiver.before_answer = drip
    queue()
    send_deliveries()
    assert Delivery.objects.get().last_attempt.error == "No answer within 0.2 seconds."


def test_a_delivery_whose_worker_died_goes_out_after_its_lease(receiver, endpoint):
    queue()
    [lost] = dispatch._claim([])
    send_deliveries()
    assert receiver.hooks == []
    send_later()
    outbox.record(lost, channels.Reply(error="Late"))
    assert (len(receiver.hooks), Delivery.objects.get().state) == (1, "delivered")


@pytest.mark.django_db(transaction=True)
def test_parallel_workers_send_each_message_once(receiver, endpoint):
    queue(20)
    in_parallel(*[dispatch.send_due] * 3)
    ids = [hook.headers["webhook-id"] for hook in receiver.hooks]
    assert len(ids) == len(set(ids)) == 20


def test_old_deliveries_are_given_up_on_and_then_forgotten(receiver, endpoint):
    queue()
    Delivery.objects.update(queued_at=timezone.now() - timedelta(days=4))
    send_deliveries()
    assert (Delivery.objects.get().state, receiver.hooks) == ("failed", [])
    Delivery.objects.update(queued_at=timezone.now() - timedelta(days=31))
    send_deliveries()
    assert Delivery.objects.count() == 0


def test_resending_all_failed_takes_those_that_wait_for_a_retry(pages, receiver, endpoint):
    receiver.script.extend([500, 500])
    queue(2)
    send_deliveries()
    queue()
    assert (
        "Queued 2 to be sent again."
        in pages.post(f"/w/clinic/settings/webhooks/{endpoint['id']}/resend/", follow=True).text
    )
    send_deliveries()
    assert {delivery.state for delivery in Delivery.objects.all()} == {"delivered"}
