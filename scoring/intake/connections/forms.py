from typing import Any

from django import forms

from qaproject.common.edit_forms import EditForm
from qaproject.common.secret_fields import KEY_STORED, TYPE_IT_AGAIN, BaseUrlField, secret_field
from scoring.intake.connections.actions import SELECTION
from scoring.intake.connections.models import Connection
from scoring.intake.connections.selection import FEWEST_DIGITS, digits_of

HISTORY = [(1, "The last day"), *((days, f"The last {days} days") for days in (7, 30, 90, 365))]
MAX_LINES = 200
KEY_IS_OPTIONAL = "Optional. With it, CallQA also fetches what a delivery leaves out, such as prompts and recordings."


class LinesField(forms.CharField):
    """A list, typed one entry a line."""

    def __init__(self, label: str, help_text: str, example: str) -> None:
        widget = forms.Textarea({"rows": 2, "placeholder": example, "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, required=False, max_length=20_000, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = list(dict.fromkeys(filter(None, map(str.strip, super().clean(value).splitlines()))))
        if len(lines) > MAX_LINES:
            raise forms.ValidationError(f"Enter at most {MAX_LINES} lines.")
        return lines


class ConnectionForm(EditForm, forms.Form):
    """Has only the fields that the connection's platform and method need."""

    name = forms.CharField(max_length=100)
    webhook_secret = secret_field("Signing secret")
    api_key = secret_field("API key")
    history_days = forms.TypedChoiceField(
        label="History",
        choices=[(0, "Only new calls"), *HISTORY],
        coerce=int,
        initial=7,
        help_text="Past calls that match a cohort are scored and billed like new ones.",
    )
    base_url = BaseUrlField(label="API address", max_length=2000)
    only_agents = LinesField("Only these agents", "Ids or names, one a line. An id survives a renaming.", "")
    only_numbers = LinesField("Only these numbers", "Either side's phone number, one a line.", "+1 202 555 0100")
    only_variables = LinesField(
        "Only these variable values", "One name=value a line. Repeat a name to allow several values.", "client=north"
    )
    swap_sides = forms.BooleanField(
        label="Review the other side",
        required=False,
        help_text="For an account whose bot calls your agent to test it. The bot's prompt and tools are left out.",
    )

    def __init__(self, data: Any, *, connection: Connection) -> None:
        self.connection, pull, is_new = connection, connection.platform.pull, connection._state.adding
        initial = {name: getattr(connection, name) for name in (*SELECTION, "swap_sides")}
        initial["name"] = connection.name or connection.platform.label
        initial["base_url"] = self._stored_address = connection.base_url or (pull.base_url if pull else "")
        super().__init__(data, initial=initial)
        for name in ("api_key", "webhook_secret"):
            if getattr(connection, name):
                self.fields[name].widget.attrs["placeholder"] = KEY_STORED
        self.fields["webhook_secret"].help_text = connection.webhook.secret_hint
        if pull:
            self.fields["api_key"].help_text = f"{'' if connection.needs_key else KEY_IS_OPTIONAL} {pull.key_hint}"
            self.fields["base_url"].help_text = pull.address_hint
            self.fields["base_url"].required = connection.needs_key
        if not is_new:
            self.fields["history_days"] = forms.TypedChoiceField(
                label="Fetch history again",
                choices=[(0, "No"), *HISTORY],
                coerce=int,
                required=False,
                help_text="Applies these settings to past calls. A call that is already here is not billed again.",
            )
        needed = {
            "api_key": pull,
            "base_url": pull,
            "webhook_secret": not (connection.pulls or connection.issues_secret),
            "history_days": connection.pulls,
        }
        self.fields = {name: field for name, field in self.fields.items() if needed.get(name, True)}

    @property
    def history_wanted(self) -> int:
        return self.cleaned_data.get("history_days") or 0

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in SELECTION]

    @property
    def selection_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SELECTION]

    @property
    def has_selection(self) -> bool:
        return any(field.value() for field in self.selection_fields)

    def clean_only_numbers(self) -> list[str]:
        for line in (lines := self.cleaned_data["only_numbers"]):
            if not FEWEST_DIGITS <= len(digits_of(line)) <= 15:
                raise forms.ValidationError(f"“{line[:60]}” is not one whole phone number. Give each its own line.")
        return lines

    def clean_only_variables(self) -> list[str]:
        for line in (lines := self.cleaned_data["only_variables"]):
            if "=" not in line[1:]:
                raise forms.ValidationError(f"Write “{line[:60]}” as name=value.")
        return lines

    def clean(self) -> None:
        given, stored = self.cleaned_data, self.connection
        if given.get("api_key") != "":
            return
        if not stored.api_key and stored.needs_key:
            self.add_error("api_key", "Enter the API key.")
        elif stored.api_key and (given.get("base_url") or self._stored_address) != self._stored_address:
            self.add_error("api_key", TYPE_IT_AGAIN)

    def apply(self) -> None:
        """Copies the valid form to the connection. An empty secret keeps the stored one."""
        self.connection.base_url = self._stored_address
        for name in ("name", "base_url", "api_key", "webhook_secret"):
            if value := self.cleaned_data.get(name):
                setattr(self.connection, name, value)
        for name in (*SELECTION, "swap_sides"):
            setattr(self.connection, name, self.cleaned_data[name])
