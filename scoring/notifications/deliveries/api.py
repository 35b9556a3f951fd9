import json
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import PAGING, NoUnknownFields, Page, page_of, query_parameters, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.notifications.deliveries import destinations, outbox
from scoring.notifications.deliveries.after_call import endpoints_of
from scoring.notifications.deliveries.log_filter import LogFilter
from scoring.notifications.deliveries.models import Attempt, Delivery, Destination


class WebhookSerializer(NoUnknownFields, serializers.ModelSerializer):
    url = serializers.CharField(validators=[destinations.validate_webhook_url])

    class Meta:
        model = Destination
        fields = ["id", "url", "events", "enabled", "failures_in_a_row", "created_at"]
        read_only_fields = ["failures_in_a_row", "created_at", "secret"]
        extra_kwargs = {
            "events": {"allow_empty": False, "help_text": "`call.scored` by default."},
            "secret": {"help_text": "Signs the deliveries. It is shown only here."},
        }


class CreatedWebhookSerializer(WebhookSerializer):
    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class SigningSecret(BaseModel):
    secret: str


class Resent(BaseModel):
    queued: int


class LoggedDelivery(BaseModel):
    id: UUID = Field(description="Also the `webhook-id` header.")
    event: str
    channel: Literal["webhook", "slack", "email"]
    to: str
    webhook: UUID | None
    alert: UUID | None
    call: UUID | None
    state: Literal["pending", "delivered", "failed"]
    attempts: list[Attempt]
    next_try_at: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, delivery: Delivery, **more: Any) -> Self:
        destination = delivery.destination
        own = {name: getattr(delivery, name) for name in ("id", "event", "state", "attempts", "next_try_at")}
        return cls(
            channel=destination.channel,
            to=str(destination),
            webhook=destination.pk if destination.is_endpoint else None,
            alert=destination.alert_id,
            call=delivery.call_id,
            created_at=delivery.created_at,
            **own,
            **more,
        )


class WholeDelivery(LoggedDelivery):
    body: dict[str, Any] | None = Field(description="Null until the first attempt.")


class AdminView(WorkspaceView):
    """A URL may hold a token, so only admin keys read these."""

    read_role = Role.ADMIN

    def endpoint(self, destination_id: UUID) -> Destination:
        return get_object_or_404(endpoints_of(self.workspace.pk), pk=destination_id)

    def delivery(self, delivery_id: UUID) -> Delivery:
        return get_object_or_404(Delivery, workspace=self.workspace, pk=delivery_id)


class WebhooksView(AdminView):
    @extend_schema(
        operation_id="webhooks_list",
        summary="List endpoints",
        parameters=PAGING,
        responses=page_of("WebhookPage", WebhookSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(endpoints_of(self.workspace.pk), lambda found: WebhookSerializer(found, many=True).data)

    @extend_schema(
        summary="Add an after-call webhook", request=WebhookSerializer, responses={201: CreatedWebhookSerializer}
    )
    def post(self, request: Request) -> Response:
        given = self.body(WebhookSerializer)
        endpoint = destinations.add_endpoint(workspace=self.workspace, actor=self.key, **given)
        return Response(CreatedWebhookSerializer(endpoint).data, 201)


class WebhookView(AdminView):
    @extend_schema(summary="An endpoint", responses=WebhookSerializer)
    def get(self, request: Request, destination_id: UUID) -> Response:
        return Response(WebhookSerializer(self.endpoint(destination_id)).data)

    @extend_schema(summary="Change an endpoint", request=WebhookSerializer, responses=WebhookSerializer)
    def patch(self, request: Request, destination_id: UUID) -> Response:
        endpoint, changes = self.endpoint(destination_id), self.body(WebhookSerializer, partial=True)
        destinations.change_endpoint(endpoint=endpoint, actor=self.key, **changes)
        return Response(WebhookSerializer(endpoint).data)

    @extend_schema(summary="Remove an endpoint and its deliveries", responses={204: None})
    def delete(self, request: Request, destination_id: UUID) -> Response:
        destinations.remove_endpoint(endpoint=self.endpoint(destination_id), actor=self.key)
        return Response(status=204)


class WebhookTestView(AdminView):
    @extend_schema(summary="Send a test message now", request=None, responses=LoggedDelivery)
    def post(self, request: Request, destination_id: UUID) -> Response:
        return respond(LoggedDelivery.of(destinations.ping(self.endpoint(destination_id))))


class WebhookSecretView(AdminView):
    @extend_schema(summary="Replace an endpoint's signing secret", request=None, responses=SigningSecret)
    def post(self, request: Request, destination_id: UUID) -> Response:
        secret = destinations.renew_secret(destination=self.endpoint(destination_id), actor=self.key)
        return respond(SigningSecret(secret=secret))


class ResendFailedView(AdminView):
    @extend_schema(summary="Resend an endpoint's failed deliveries", request=None, responses=Resent)
    def post(self, request: Request, destination_id: UUID) -> Response:
        return respond(Resent(queued=outbox.resend_failed(self.endpoint(destination_id))))


class DeliveriesView(AdminView):
    @extend_schema(
        operation_id="deliveries_list",
        summary="The delivery log",
        parameters=[*query_parameters(LogFilter), *PAGING],
        responses=Page[LoggedDelivery],
    )
    def get(self, request: Request) -> Response:
        return self.page(self.query(LogFilter).deliveries(self.workspace), lambda found: map(LoggedDelivery.of, found))


class DeliveryView(AdminView):
    @extend_schema(summary="A delivery with its body", responses=WholeDelivery)
    def get(self, request: Request, delivery_id: UUID) -> Response:
        delivery = self.delivery(delivery_id)
        return respond(WholeDelivery.of(delivery, body=json.loads(delivery.body or "null")))


class ResendView(AdminView):
    @extend_schema(summary="Send a delivery again", request=None, responses=Resent)
    def post(self, request: Request, delivery_id: UUID) -> Response:
        return respond(Resent(queued=outbox.resend(Delivery.objects.filter(pk=self.delivery(delivery_id).pk))))
