import pytest
from django.test import Client
from django.urls import reverse

from cohorts.calls.models import Call
from scoring.intake.connections import recordings
from scoring.intake.connections.tasks import poll_connections
from tests.clients import signed_in
from tests.cohorts.platforms.payloads import CALLS
from tests.cohorts.platforms.servers import serve
from tests.intake.connections.test_polling import ago

AUDIO = bytes(range(256))
ELEVENLABS_PATH = "/v1/convai/conversations/c1/audio"


@pytest.fixture
def pulled(connect, workspace, monkeypatch):
    monkeypatch.setattr(recordings, "PIECE_BYTES", 100)

    def pull(source, server, **changes):
        server.calls = [CALLS[source]("c1", ago(hours=1), **changes)]
        connect(source, server=server)
        poll_connections()
        return reverse("call-recording", args=[workspace.slug, Call.objects.get().pk])

    return pull


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_member_can_seek_whether_or_not_the_platform_can(pulled, teammate, workspace, knows_ranges):
    with serve("elevenlabs", []) as server:
        server.replies[ELEVENLABS_PATH], server.knows_ranges = AUDIO, knows_ranges
        address, member = pulled("elevenlabs", server, has_audio=True), signed_in(teammate)
        for asked, first, last in (("0-", 0, 99), ("200-", 200, 255), ("10-11", 10, 11)):
            reply = member.get(address, headers={"Range": f"bytes={asked}"})
            assert (reply.status_code, reply["Content-Range"]) == (206, f"bytes {first}-{last}/256")
            assert reply.content == AUDIO[first : last + 1]
        assert member.get(address, headers={"Range": "bytes=256-"}).status_code == 416
        assert b"".join(member.get(address).streaming_content) == AUDIO
        assert Client().get(address).status_code == 302
    page = member.get(reverse("call", args=[workspace.slug, Call.objects.get().pk])).text
    assert f'src="{address}"' in page and "elevenlabs.io/app/agents/history/c1" in page


def test_a_redirect_is_followed_without_the_key_and_through_the_guard(pulled, pages):
    with serve("vapi", []) as server:
        address = pulled("vapi", server)
        server.replies["/public/c1.wav"] = AUDIO
        server.faults["mono-recording"] = (302, {"Location": f"{server.url}/public/c1.wav"})
        assert pages.get(address, headers={"Range": "bytes=0-9"}).content == AUDIO[:10]
        assert "/public/c1.wav" not in server.keyed
        # The same server, by a name that the operator has not allowed.
        server.faults["mono-recording"] = (
            302,
            {"Location": f"{server.url}/public/x".replace("127.0.0.1", "localhost")},
        )
        refusal = pages.get(address)
    assert refusal.status_code == 502 and "private address" in refusal.text and "/public/x" not in server.requests


def test_retells_expired_link_is_replaced_by_a_fresh_one(pulled, pages):
    with serve("retell", []) as server:
        address = pulled("retell", server)
        server.calls[0]["recording_url"], server.replies["/public/new.wav"] = f"{server.url}/public/new.wav", AUDIO
        assert pages.get(address, headers={"Range": "bytes=0-9"}).content == AUDIO[:10]


def test_a_missing_recording_says_so_and_a_posted_call_does_not_borrow_the_key(pulled, pages, api, workspace):
    with serve("elevenlabs", []) as server:
        assert "no longer has it" in pages.get(pulled("elevenlabs", server)).text
        api.post("/qa/calls", CALLS["elevenlabs"]("theirs", has_audio=True), format="json")
        posted = Call.objects.get(external_id="theirs")
        assert pages.get(reverse("call-recording", args=[workspace.slug, posted.pk])).status_code == 302
    assert not any("theirs" in request for request in server.requests)
