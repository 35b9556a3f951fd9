from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import PAGING, Page, page_of, respond
from qaproject.workspaces.api_views import WorkspaceView
from scoring.notifications.alerts import actions
from scoring.notifications.alerts.models import Alert, Incident
from scoring.notifications.alerts.overview import alerts_of, incidents_of
from scoring.notifications.alerts.serializers import AlertSerializer, SavedAlertSerializer
from scoring.notifications.deliveries.api import LoggedDelivery, SigningSecret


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

    def document(self, alert: Alert) -> dict[str, Any]:
        return AlertSerializer(alert, context={"key": self.key}).data

    def save(self, alert: Alert, *, partial: bool) -> dict[str, Any]:
        given = AlertSerializer(data=self.request.data, partial=partial, context={"key": self.key})
        given.is_valid(raise_exception=True)
        secret = actions.save_alert(alert=alert, changes=given.validated_data, actor=self.key)
        return self.document(self.alert(alert.pk)) | {"secret": secret}


class AlertsView(AlertPartView):
    @extend_schema(
        operation_id="alerts_list",
        summary="List alerts",
        parameters=PAGING,
        responses=page_of("AlertPage", AlertSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(alerts_of(self.workspace), lambda found: map(self.document, found))

    @extend_schema(summary="Create an alert", request=AlertSerializer, responses={201: SavedAlertSerializer})
    def post(self, request: Request) -> Response:
        return Response(self.save(Alert(workspace=self.workspace), partial=False), 201)


class AlertView(AlertPartView):
    @extend_schema(summary="An alert", responses=AlertSerializer)
    def get(self, request: Request, alert_id: UUID) -> Response:
        return Response(self.document(self.alert(alert_id)))

    @extend_schema(summary="Change an alert", request=AlertSerializer, responses=SavedAlertSerializer)
    def patch(self, request: Request, alert_id: UUID) -> Response:
        return Response(self.save(self.alert(alert_id), partial=True))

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
