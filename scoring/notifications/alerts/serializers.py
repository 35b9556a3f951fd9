"""An alert in the API, for requests and answers alike."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from cohorts.models import Cohort
from qaproject.common.api import NoUnknownFields
from qaproject.workspaces.models import Role
from scoring.notifications.alerts.actions import MAX_EMAILS, destinations_of
from scoring.notifications.alerts.changes import AlertChanges
from scoring.notifications.alerts.models import Alert
from scoring.notifications.alerts.overview import state_of
from scoring.notifications.deliveries.destinations import validate_address, validate_webhook_url
from scoring.notifications.deliveries.models import Channel

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True, "allow_blank": True}
NULL_WHEN_EMPTY = ("criterion", "tag", "comparator")


class AlertSerializer(NoUnknownFields, serializers.ModelSerializer):
    """Its context holds the API `key`."""

    cohort = serializers.UUIDField(source="cohort_id")
    webhook_url = serializers.CharField(
        validators=[validate_webhook_url], help_text="Only an admin key sees more than the host.", **OPTIONAL
    )
    slack_url = serializers.CharField(
        validators=[validate_address], write_only=True, help_text="Never shown again.", **OPTIONAL
    )
    emails = serializers.ListField(child=serializers.EmailField(max_length=254), max_length=MAX_EMAILS, required=False)
    has_slack = serializers.BooleanField(read_only=True)
    state = serializers.ChoiceField(["ok", "firing", "waiting", "off"], read_only=True)

    class Meta:
        model = Alert
        fields = ["id", *AlertChanges.__annotations__, "has_slack", "state", "reading", "checked_at", "created_at"]
        extra_kwargs: dict[str, dict[str, Any]] = {name: {"allow_null": True} for name in NULL_WHEN_EMPTY}
        extra_kwargs["criterion"]["help_text"] = "A criterion's name."

    def validate_cohort(self, cohort_id: UUID) -> Cohort:
        if cohort := self.context["key"].workspace.cohort_set.filter(pk=cohort_id).first():
            return cohort
        raise serializers.ValidationError("This workspace has no such cohort.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "cohort_id" in attrs:
            attrs["cohort"] = attrs.pop("cohort_id")
        return attrs | {name: attrs[name] or "" for name in NULL_WHEN_EMPTY if name in attrs}

    def to_representation(self, instance: Alert) -> dict[str, Any]:
        is_admin, webhooks = self.context["key"].role == Role.ADMIN, destinations_of(instance, Channel.WEBHOOK)
        shown = super().to_representation(instance) | {
            "criterion": instance.criterion_name,
            "webhook_url": next((each.address if is_admin else str(each) for each in webhooks), None),
            "emails": [each.address for each in destinations_of(instance, Channel.EMAIL)],
            "has_slack": bool(destinations_of(instance, Channel.SLACK)),
            "state": state_of(instance),
        }
        return shown | {name: shown[name] or None for name in NULL_WHEN_EMPTY}


class SavedAlertSerializer(AlertSerializer):
    secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="Signs the webhook. Only the request that adds the webhook shows it."
    )

    class Meta(AlertSerializer.Meta):
        fields = [*AlertSerializer.Meta.fields, "secret"]
