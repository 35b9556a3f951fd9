import base64
import hmac
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohorts.calls.platforms.dograh import read_notice
from cohorts.calls.platforms.history import CallRef
from cohorts.calls.platforms.sources import SOURCES
from cohorts.calls.transcript import InvalidCall

BODY, KEY, NOW = b'{"event":"ping"}', "test-key", datetime.fromtimestamp(1_700_000_000, UTC)
RETELL_DIGEST = "b50aea6ad4803f3e13540279ad9af55cc1359fbec8c091567860afe295d1c730"
ELEVENLABS_DIGEST = "66c7e3413f6b741e31d2dbb855bcfb3854305b4bb53594a3ca590404d7542627"


def vapi_signed(timestamp, algorithm):
    digest = hmac.new(KEY.encode(), f"{timestamp}.".encode() + BODY, algorithm).hexdigest()
    return {"x-timestamp": timestamp, "x-signature": digest}


SIGNED = [
    ("retell", {"X-Retell-Signature": f"v=1700000000000,d={RETELL_DIGEST}"}),
    ("elevenlabs", {"ElevenLabs-Signature": f"t=1700000000,v0={ELEVENLABS_DIGEST}"}),
    ("vapi", vapi_signed("1700000000", "sha256")),
    ("vapi", vapi_signed("1700000000000", "sha512")),
]
TOKENS = [
    ("vapi", {"X-Vapi-Secret": KEY}),
    ("vapi", {"Authorization": f"Bearer {KEY}"}),
    ("dograh", {"X-API-Key": KEY}),
    ("dograh", {"Authorization": "Basic " + base64.b64encode(f"anyone:{KEY}".encode()).decode()}),
    ("livekit", {"authorization": f"bearer {KEY}"}),
    ("messages", {"Authorization": f"Bearer {KEY}"}),
]


@pytest.mark.parametrize(("source", "headers"), SIGNED + TOKENS)
def test_only_the_right_secret_verifies(source, headers):
    assert SOURCES[source].webhook.verify(BODY, headers, KEY, NOW)
    assert not SOURCES[source].webhook.verify(BODY, headers, "other-key", NOW)
    assert not SOURCES[source].webhook.verify(BODY, {}, KEY, NOW)


@pytest.mark.parametrize(("source", "headers"), SIGNED)
def test_a_changed_body_or_a_distant_time_is_refused(source, headers):
    assert not SOURCES[source].webhook.verify(BODY + b" ", headers, KEY, NOW)
    assert not SOURCES[source].webhook.verify(BODY, headers, KEY, NOW + timedelta(hours=1))
    assert not SOURCES[source].webhook.verify(BODY, headers, KEY, NOW - timedelta(hours=1))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.sampled_from(["", "Bearer ", "Basic ", "v=1700000000000,d=", "t="]), st.text(), st.sampled_from(["", KEY]))
def test_odd_headers_and_an_empty_secret_verify_nothing(prefix, rest, secret):
    headers = {name: prefix + rest for _, example in SIGNED + TOKENS for name in example}
    assert not any(each.webhook.verify(BODY, headers, secret, NOW) for each in SOURCES.values() if each.webhook)


def test_a_dograh_notice_names_its_run():
    assert read_notice({"workflow_id": "5", "workflow_run_id": "16"}, "") == CallRef("16", "5")
    assert read_notice({"workflow_id": "5"}, "16") == CallRef("16", "5")
    with pytest.raises(InvalidCall, match=r"\{\{workflow_id\}\}"):
        read_notice({"workflow_id": "../5", "workflow_run_id": 16}, "")
