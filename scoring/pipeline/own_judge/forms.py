from typing import Any

from django import forms
from django.conf import settings

from qaproject.common.edit_forms import EditForm
from qaproject.common.encryption import Unreadable
from qaproject.common.secret_fields import KEY_STORED, TYPE_IT_AGAIN, BaseUrlField, secret_field
from qaproject.workspaces.models import Workspace
from scoring.pipeline.models import Effort, Provider, WorkspaceJudge

OPENAI_URL = "https://api.openai.com/v1"
TUNING = ("reasoning_effort", "timeout_seconds", "concurrency", "flex")


def api_address(provider: str, given: str) -> str:
    """People paste the address of one endpoint as often as that of the API."""
    if provider == Provider.AZURE:
        scheme, _, rest = given.partition("://")
        return f"{scheme}://{f'{rest}/'.partition('/openai/')[0].rstrip('/')}/openai/v1"
    return given.removesuffix("/chat/completions")


class JudgeForm(EditForm, forms.Form):
    provider = forms.ChoiceField(choices=Provider.choices, initial=Provider.OPENAI)
    base_url = forms.CharField(
        label="Address",
        required=False,
        max_length=1900,
        widget=forms.TextInput({"placeholder": "https://", "spellcheck": "false"}),
        help_text="For Azure, the resource's endpoint. For another server, its base URL, which usually ends in /v1.",
    )
    model = forms.CharField(
        max_length=255,
        widget=forms.TextInput({"spellcheck": "false"}),
        help_text="For Azure, the deployment's name. A cohort can name another.",
    )
    api_key = secret_field("API key", "Encrypted, and never shown again.")
    reasoning_effort = forms.ChoiceField(
        choices=[("", "The model's own"), *Effort.choices],
        required=False,
        help_text="Less is quicker and cheaper. A change makes a new version of the judge.",
    )
    timeout_seconds = forms.IntegerField(
        label="Timeout (seconds)",
        required=False,
        min_value=5,
        max_value=1800,
        help_text="For one request. A server on your own machine may need several minutes.",
    )
    concurrency = forms.IntegerField(
        label="Requests at once",
        required=False,
        min_value=1,
        max_value=1000,
        widget=forms.NumberInput({"placeholder": "As many as the workers allow"}),
        help_text="Set it to the server's own number, since waiting in its queue counts towards the timeout.",
    )
    flex = forms.BooleanField(
        label="Use the flex tier for backfills and re-scoring",
        required=False,
        initial=True,
        help_text="OpenAI's models then cost half and answer more slowly. Live calls never use it.",
    )

    def __init__(self, data: Any, *, workspace: Workspace) -> None:
        self.workspace, self.stored = workspace, WorkspaceJudge.objects.filter(workspace=workspace).first()
        initial: dict[str, object] = {}
        if stored := self.stored:
            address = "" if stored.provider == Provider.OPENAI else stored.base_url
            initial = {"provider": stored.provider, "base_url": address, "model": stored.model}
            initial |= {name: getattr(stored, name) for name in TUNING}
        super().__init__(data, initial=initial)
        self.fields["timeout_seconds"].widget.attrs["placeholder"] = f"{settings.JUDGE_TIMEOUT_SECONDS:g}"
        if stored and isinstance(stored.api_key, Unreadable):
            self.fields["api_key"].help_text = "The stored key cannot be decrypted. Type it again."
        elif stored and stored.api_key:
            self.fields["api_key"].widget.attrs["placeholder"] = KEY_STORED

    def clean_base_url(self) -> str:
        provider, given = self.cleaned_data.get("provider", ""), self.cleaned_data["base_url"]
        if provider == Provider.OPENAI:
            return OPENAI_URL
        # Azure's portal shows a deployment's address with its API version.
        given = given.partition("?")[0] if provider == Provider.AZURE else given
        return api_address(provider, BaseUrlField().clean(given))

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors or given["api_key"]:
            return
        if self.stored and self.stored.api_key and self.stored.base_url == given["base_url"]:
            given["api_key"] = self.stored.api_key
        elif self.stored and self.stored.api_key:
            self.add_error("api_key", TYPE_IT_AGAIN)
        elif given["provider"] != Provider.COMPATIBLE:
            self.add_error("api_key", "Enter the provider's API key.")

    def choice(self) -> WorkspaceJudge:
        """Unsaved. Call once the form is valid."""
        return WorkspaceJudge(workspace_id=self.workspace.pk, **self.cleaned_data)
