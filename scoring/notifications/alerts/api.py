from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.conf import settings
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import PAGING, NoUnknownFields, Page, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.notifications.alerts import actions
from scoring.notifications.alerts.metrics import RULE_FIELDS, Comparator
from scoring.notifications.alerts.models import Alert, Incident
from scoring.notifications.alerts.overview import alerts_of, incidents_of, state_of
from scoring.notifications.deliveries.api import LoggedDelivery, SigningSecret
from scoring.notifications.deliveries.destinations import MAX_URL_LENGTH, validate_address, validate_webhook_url
from scoring.notifications.deliveries.models import Channel

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True, "allow_blank": True}


class AlertSettingsSerializer(NoUnknownFields, serializers.ModelSerializer):
    cohort = serializers.UUIDField()
    criterion = serializers.CharField(max_length=255, help_text="A criterion's name.", **OPTIONAL)
    tag = serializers.CharField(max_length=255, **OPTIONAL)
    comparator = serializers.ChoiceField(Comparator.choices, required=False, allow_null=True)
    webhook_url = serializers.CharField(max_length=MAX_URL_LENGTH, validators=[validate_webhook_url], **OPTIONAL)
    slack_url = serializers.CharField(
        max_length=MAX_URL_LENGTH, validators=[validate_address], help_text="Never shown again.", **OPTIONAL
    )
    emails = serializers.ListField(
        child=serializers.EmailField(max_length=254), max_length=actions.MAX_EMAILS, required=False
    )

    class Meta:
        model = Alert
        fields = ["name", "enabled", "cohort", "metric", "window_minutes", *RULE_FIELDS]
        fields += ["webhook_url", "slack_url", "emails"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return attrs | {name: attrs[name] or "" for name in ("criterion", "tag", "comparator") if name in attrs}


class AlertDocument(BaseModel):
    id: UUID
    name: str
    enabled: bool
    cohort: UUID
    metric: str
    criterion: str | None
    tag: str | None
    comparator: str | None
    threshold: float | None
    window_minutes: int
    min_calls: int
    webhook_url: str | None = Field(description="Only an admin key sees more than the host.")
    has_slack: bool
    emails: list[str]
    state: Literal["ok", "firing", "waiting", "off"]
    reading: str = Field(description="What the last check found.")
    checked_at: datetime | None
    created_at: datetime


class SavedAlert(AlertDocument):
    secret: str | None = Field(description="Signs the webhook. It is shown only by the request that adds the webhook.")


class AlertIncident(BaseModel):
    id: UUID
    summary: str
    value: float | None
    calls: int | None
    url: str
    opened_at: datetime
    resolved_at: datetime | None
    resolution: str

    @classmethod
    def of(cls, incident: Incident) -> Self:
        return cls.model_validate({**vars(incident), "url": settings.PUBLIC_URL + incident.path})


class AlertTest(BaseModel):
    deliveries: list[LoggedDelivery]


class AlertPartView(WorkspaceView):
    def alert(self, alert_id: UUID) -> Alert:
        return get_object_or_404(alerts_of(self.workspace), pk=alert_id)

    def document(self, alert: Alert) -> AlertDocument:
        is_admin, webhooks = self.key.role == Role.ADMIN, actions.destinations_of(alert, Channel.WEBHOOK)
        return AlertDocument.model_validate(
            vars(alert)
            | {name: getattr(alert, name) or None for name in ("tag", "comparator")}
            | {
                "criterion": alert.criterion_name or None,
                "cohort": alert.cohort_id,
                "state": state_of(alert),
                "webhook_url": next((each.address if is_admin else str(each) for each in webhooks), None),
                "has_slack": bool(actions.destinations_of(alert, Channel.SLACK)),
                "emails": [each.address for each in actions.destinations_of(alert, Channel.EMAIL)],
            }
        )

    def save(self, alert: Alert, *, partial: bool) -> SavedAlert:
        changes = self.body(AlertSettingsSerializer, partial=partial)
        if "cohort" in changes:
            changes["cohort"] = self.workspace.cohort_set.filter(pk=changes["cohort"]).first()
            if changes["cohort"] is None:
                raise ValidationError({"cohort": ["This workspace has no such cohort."]})
        secret = actions.save_alert(alert=alert, changes=changes, actor=self.key)
        return SavedAlert(secret=secret, **dict(self.document(self.alert(alert.pk))))


class AlertsView(AlertPartView):
    @extend_schema(operation_id="alerts_list", summary="List alerts", parameters=PAGING, responses=Page[AlertDocument])
    def get(self, request: Request) -> Response:
        return self.page(alerts_of(self.workspace), lambda found: map(self.document, found))

    @extend_schema(summary="Create an alert", request=AlertSettingsSerializer, responses={201: SavedAlert})
    def post(self, request: Request) -> Response:
        return respond(self.save(Alert(workspace=self.workspace), partial=False), 201)


class AlertView(AlertPartView):
    @extend_schema(summary="An alert", responses=AlertDocument)
    def get(self, request: Request, alert_id: UUID) -> Response:
        return respond(self.document(self.alert(alert_id)))

    @extend_schema(summary="Change an alert", request=AlertSettingsSerializer, responses=SavedAlert)
    def patch(self, request: Request, alert_id: UUID) -> Response:
        return respond(self.save(self.alert(alert_id), partial=True))

    @extend_schema(summary="Delete an alert and its history", responses={204: None})
    def delete(self, request: Request, alert_id: UUID) -> Response:
        actions.delete_alert(alert=self.alert(alert_id), actor=self.key)
        return Response(status=204)


class IncidentsView(AlertPartView):
    @extend_schema(summary="An alert's history", parameters=PAGING, responses=Page[AlertIncident])
    def get(self, request: Request, alert_id: UUID) -> Response:
        history = incidents_of(self.workspace).filter(alert=self.alert(alert_id))
        return self.page(history, lambda found: map(AlertIncident.of, found))


class AlertTestView(AlertPartView):
    @extend_schema(summary="Send a test message to each destination now", request=None, responses=AlertTest)
    def post(self, request: Request, alert_id: UUID) -> Response:
        return respond(AlertTest(deliveries=list(map(LoggedDelivery.of, actions.try_alert(self.alert(alert_id))))))


class AlertSecretView(AlertPartView):
    @extend_schema(summary="Replace an alert's signing secret", request=None, responses=SigningSecret)
    def post(self, request: Request, alert_id: UUID) -> Response:
        return respond(SigningSecret(secret=actions.renew_secret(alert=self.alert(alert_id), actor=self.key)))
