"""The filters on the delivery log. The API and the page take the same query parameters."""

from django import forms
from django.db.models import QuerySet

from qaproject.workspaces.models import Workspace
from scoring.notifications.deliveries.models import Delivery, State
from scoring.notifications.deliveries.outbox import log_of
from scoring.results.filters import choice

LOOKUPS = {"state": "state", "webhook": "destination", "alert": "destination__alert", "call": "call"}


class LogFilter(forms.Form):
    state = choice(State.choices)
    webhook = forms.UUIDField(required=False, help_text="An endpoint's id.")
    alert = forms.UUIDField(required=False, help_text="An alert's id.")
    call = forms.UUIDField(required=False, help_text="A call's id.")

    def deliveries(self, workspace: Workspace) -> QuerySet[Delivery]:
        """Call once the form is validated."""
        given = {lookup: self.cleaned_data[name] for name, lookup in LOOKUPS.items() if self.cleaned_data.get(name)}
        return log_of(workspace).filter(**given)
