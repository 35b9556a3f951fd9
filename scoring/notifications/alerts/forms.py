from collections.abc import Mapping
from typing import Any, cast

from django import forms

from cohorts.tags import TAGS
from qaproject.common.edit_forms import EditForm
from qaproject.common.email_lists import EmailsField
from scoring.notifications.alerts.actions import MAX_EMAILS, destinations_of
from scoring.notifications.alerts.changes import AlertChanges
from scoring.notifications.alerts.metrics import KINDS, RULE_FIELDS, Comparator, Metric, Shape, span
from scoring.notifications.alerts.models import Alert
from scoring.notifications.deliveries.destinations import validate_address, validate_webhook_url
from scoring.notifications.deliveries.models import Channel

WINDOWS = (15, 30, 60, 180, 360, 720, 1440, 3 * 1440, 7 * 1440)
SUGGESTED_LIMITS: dict[Shape, dict[str, object]] = {
    Shape.AVERAGE: {"comparator": Comparator.LT, "threshold": 70, "min_calls": 10},
    Shape.RATE: {"comparator": Comparator.GT, "threshold": 20, "min_calls": 10},
    Shape.COUNT: {"comparator": Comparator.GE, "threshold": 5, "min_calls": 1},
    Shape.EVENT: {"min_calls": 1},
}


def from_model(name: str, **options: Any) -> Any:
    """The form field of one of an alert's settings, with the model's choices and limits."""
    column: Any = Alert._meta.get_field(name)
    choices = {"choices": column.choices} if column.choices else {}
    field = column.formfield(**{"required": True, "help_text": ""} | choices | options)
    field.validators += [each for each in column.validators if each not in field.validators]
    return field


class AlertForm(EditForm, forms.Form):
    """Holds only the fields that the chosen metric reads. `chosen` carries the choices made so far."""

    name = from_model("name", widget=forms.TextInput({"placeholder": "Bookings are failing"}))
    enabled = from_model("enabled", label="On", required=False)
    cohort = from_model("cohort", empty_label=None)
    metric = from_model("metric", label="Watch")
    criterion = forms.ChoiceField()
    tag = from_model("tag", widget=forms.TextInput({"list": "tags"}))
    comparator = from_model("comparator", label="Fire when it is")
    threshold = from_model("threshold", min_value=0)
    window_minutes = forms.TypedChoiceField(label="In the last", coerce=int)
    min_calls = from_model("min_calls", label="Minimum calls")
    emails = EmailsField(
        label="Email addresses", required=False, most=MAX_EMAILS, help_text="Separate them with commas."
    )
    slack_url = forms.CharField(
        label="Slack URL",
        required=False,
        validators=[validate_address],
        widget=forms.URLInput({"placeholder": "https://hooks.slack.com/services/…", "autocomplete": "off"}),
        help_text="An incoming webhook of a Slack app. It is not shown again.",
    )
    remove_slack = forms.BooleanField(label="Stop sending to Slack", required=False)
    webhook_url = forms.CharField(
        label="Webhook URL",
        required=False,
        validators=[validate_webhook_url],
        widget=forms.URLInput({"placeholder": "https://example.com/alerts"}),
        help_text="Gets signed JSON. The signing secret is shown once, when you save.",
    )
    tags = TAGS

    def __init__(self, data: Any, *, alert: Alert, chosen: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.saved = {**self._saved(alert, alert.metric), "cohort": alert.cohort_id, "metric": alert.metric}
        cohorts = alert.workspace.cohort_set.order_by("name")
        by_id = {str(cohort.pk): cohort for cohort in cohorts}
        cohort = by_id.get(chosen.get("cohort", str(alert.cohort_id))) or next(iter(by_id.values()), None)
        metric = chosen["metric"] if chosen.get("metric") in KINDS else alert.metric or Metric.FAILURE_RATE
        kind = KINDS[metric]
        self.initial = {
            **SUGGESTED_LIMITS[kind.shape],
            **self._saved(alert, metric),
            "cohort": cohort,
            "metric": metric,
        }
        self.initial["window_minutes"] = chosen.get("window_minutes", alert.window_minutes)
        if chosen.get("metric_shown") == metric:
            self.initial |= {name: chosen[name] for name in RULE_FIELDS if name in chosen}

        fields: dict[str, Any] = self.fields
        fields["cohort"].queryset, fields["metric"].help_text = cohorts, kind.help
        fields["criterion"].choices = [(each.name, each.name) for each in cohort.criteria.all()] if cohort else []
        fields["window_minutes"].choices = [(size, span(size)) for size in sorted({*WINDOWS, alert.window_minutes})]
        fields["threshold"].label = "Threshold (%)" if kind.shape is Shape.RATE else "Threshold"
        for name in set(RULE_FIELDS) - set(kind.fields):
            del fields[name]
        if alert._state.adding or not destinations_of(alert, Channel.SLACK):
            del fields["remove_slack"]
        else:
            fields["slack_url"].widget.attrs["placeholder"] = "Saved. Enter another URL to replace it."

    def stored_values(self) -> object:
        """Unlike `initial`, these do not follow the choices made on the page."""
        return self.saved

    def changes(self) -> AlertChanges:
        """An empty Slack field keeps the URL that is saved."""
        changes = dict(self.cleaned_data)
        if not changes.pop("remove_slack", False) and not changes["slack_url"]:
            del changes["slack_url"]
        return cast(AlertChanges, changes)

    @staticmethod
    def _saved(alert: Alert, metric: str) -> dict[str, Any]:
        if alert._state.adding:
            return {}
        saved = {
            "name": alert.name,
            "enabled": alert.enabled,
            "emails": ", ".join(each.address for each in destinations_of(alert, Channel.EMAIL)),
            "webhook_url": next((each.address for each in destinations_of(alert, Channel.WEBHOOK)), ""),
        }
        if metric == alert.metric:
            saved |= {name: getattr(alert, name) for name in RULE_FIELDS}
            saved["criterion"] = alert.criterion_name
            saved["threshold"] = f"{alert.threshold or 0:.10g}"
        return saved
