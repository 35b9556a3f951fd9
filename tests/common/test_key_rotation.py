import io

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command

from cohorts.calls.models import Call
from qaproject.common.encryption import cipher
from qaproject.workspaces import key_rotation
from scoring.intake.connections.arrivals import keep
from scoring.intake.connections.models import Arrival, Connection
from tests.factories import a_call, add_calls

NEW_KEY = Fernet.generate_key().decode()


@pytest.fixture
def connection(workspace):
    return Connection.objects.create(workspace=workspace, source="vapi", method="pull", api_key="platform-key")


def rotate():
    call_command("rotate_keys", stdout=(said := io.StringIO()))
    return said.getvalue()


def test_after_a_rotation_the_old_key_is_not_needed(settings, workspace, owner, connection):
    add_calls(workspace, a_call("c1", recording_url="https://audio.example/1"), a_call("c2"))
    bodies = [b"\xff" * size for size in range(8)]
    for body in bodies:
        keep(connection, body)
    TOTP.activate(owner, "SECRET")
    codes = RecoveryCodes.activate(owner).get_unused_codes()
    settings.ENCRYPTION_KEYS = [NEW_KEY, *settings.ENCRYPTION_KEYS]
    assert "connections.Arrival.body: 7 re-encrypted" in rotate()
    assert "connections.Arrival.body: 0 re-encrypted, 7 already current" in rotate()

    settings.ENCRYPTION_KEYS = [NEW_KEY]
    assert Connection.objects.values_list("api_key", "webhook_secret").get() == ("platform-key", "")
    assert {call.recording_url for call in Call.objects.all()} == {"https://audio.example/1", None}
    assert sorted(arrival.body for arrival in Arrival.objects.all()) == bodies
    assert cipher().decrypt(Authenticator.objects.get(type="totp").data["secret"]) == b"SECRET"
    assert Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes() == codes


def test_a_value_under_a_lost_key_is_reported_and_left_whole(settings, connection):
    old, settings.ENCRYPTION_KEYS = settings.ENCRYPTION_KEYS, [NEW_KEY]
    with pytest.raises(CommandError, match="No listed key opens 1 "):
        rotate()
    settings.ENCRYPTION_KEYS = old
    assert Connection.objects.get().api_key == "platform-key"


def test_a_value_saved_during_the_rotation_stands(settings, connection, monkeypatch):
    def cipher_after_an_edit():
        Connection.objects.update(api_key="newer-key")
        return cipher()

    settings.ENCRYPTION_KEYS = [NEW_KEY, *settings.ENCRYPTION_KEYS]
    monkeypatch.setattr(key_rotation, "cipher", cipher_after_an_edit)
    rotate()
    assert Connection.objects.get().api_key == "newer-key"
