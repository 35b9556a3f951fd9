from typing import Any

from django import forms

from qaproject.common.secret_fields import KEY_STORED, TYPE_IT_AGAIN, BaseUrlField, secret_field
from scoring.intake.connections.actions import BRING_THEIR_OWN_SECRET
from scoring.intake.connections.models import Connection

HISTORY = [(0, "Only new calls"), (1, "The last day"), *((days, f"The last {days} days") for days in (7, 30, 90, 365))]
KEY_HELP = {
    "retell": "From API Keys in Retell's settings.",
    "vapi": "A private key, from API Keys in Vapi's dashboard. The public key does not work.",
    "elevenlabs": "A key that may read agents and their conversations.",
    "dograh": "An API key of the organisation that owns the workflows.",
}
ADDRESS_HELP = {
    "elevenlabs": "With data residency, use your region's, such as https://api.eu.residency.elevenlabs.io.",
    "dograh": "If you host Dograh yourself, the address of its API.",
}
SECRET_HELP = {
    "retell": "The API key that carries Retell's webhook badge. It is only used to check signatures.",
    "elevenlabs": "ElevenLabs shows it once the webhook is created, so it can be left empty for now.",
}


class ConnectionForm(forms.Form):
    """Has only the fields that the connection's platform and method need."""

    name = forms.CharField(max_length=100)
    api_key = secret_field("API key")
    webhook_secret = secret_field("Signing secret")
    history_days = forms.TypedChoiceField(
        label="History",
        choices=HISTORY,
        coerce=int,
        initial=7,
        help_text="Past calls that match a cohort are scored and billed like new ones.",
    )
    base_url = BaseUrlField(label="API address", max_length=2000)

    def __init__(self, data: Any, *, connection: Connection) -> None:
        self.connection, source, pull = connection, connection.source, connection.platform.pull
        address = connection.base_url or (pull.base_url if pull else "")
        super().__init__(data, initial={"name": connection.name or connection.platform.label, "base_url": address})
        for name, texts in (("api_key", KEY_HELP), ("base_url", ADDRESS_HELP), ("webhook_secret", SECRET_HELP)):
            self.fields[name].help_text = texts.get(source, "")
        for name in ("api_key", "webhook_secret"):
            if getattr(connection, name):
                self.fields[name].widget.attrs["placeholder"] = KEY_STORED
        needed = {
            "name": True,
            "api_key": connection.uses_api,
            "base_url": connection.uses_api,
            "webhook_secret": not connection.pulls and source in BRING_THEIR_OWN_SECRET,
            "history_days": connection.pulls and connection._state.adding,
        }
        self.fields = {name: field for name, field in self.fields.items() if needed[name]}

    def clean(self) -> None:
        given, stored = self.cleaned_data, self.connection
        if given.get("api_key") == "" and not stored.api_key:
            self.add_error("api_key", "Enter the API key.")
        elif given.get("api_key") == "" and given.get("base_url", stored.base_url) != stored.base_url:
            self.add_error("api_key", TYPE_IT_AGAIN)

    def apply(self) -> None:
        """Copies the valid form to the connection. An empty secret keeps the stored one."""
        for name in ("name", "base_url", "api_key", "webhook_secret"):
            if value := self.cleaned_data.get(name):
                setattr(self.connection, name, value)
