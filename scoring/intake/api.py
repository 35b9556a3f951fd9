from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.db.models import Exists, OuterRef
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework import serializers
from rest_framework.exceptions import Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.models import Call, Deletion
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from cohorts.calls.transcript import InvalidCall, Transcript
from qaproject.common import rate_limits
from qaproject.common.api import PAGING, NoUnknownFields, TooLarge, query_parameters, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Activity
from scoring.intake.facts import add_facts
from scoring.intake.ingest import Receipt, receive_payloads
from scoring.models import Result
from scoring.results.deletion import delete_calls
from scoring.results.documents import HEAVY_CALL_FIELDS, CallSummary, Document, ReviewedCall, reviewed_calls
from scoring.results.facets import SEPARATOR, Facet
from scoring.results.filters import choice, words
from scoring.results.sync import SyncedPage, SyncQuery, changed_calls, synced_page

MAX_BATCH = 1000


class CallFilter(forms.Form):
    external_id = forms.CharField(required=False, strip=False)
    agent = words()
    tag = words()


class SourceChoice(forms.Form):
    source = choice(
        [(name, name) for name in (OWN_FORMAT, *SOURCES)],
        "The platform whose payload this is. Left out, it is told from the shape.",
    )


class LateFacts(NoUnknownFields):
    extracted = serializers.DictField(help_text="Merged into the call's facts by key.")


class ListedCall(CallSummary):
    tags: list[str]
    updated_at: datetime = Field(description="When the call or one of its results last changed.")


class Deleted(Document):
    call_id: UUID
    result_id: UUID | None = Field(description="Null where the call itself is gone.")
    cohort_id: UUID | None
    updated_at: datetime


class CallsView(WorkspaceView):
    @extend_schema(
        operation_id="calls_list",
        summary="List calls",
        parameters=[*query_parameters(CallFilter), *query_parameters(SyncQuery), *PAGING],
        responses=SyncedPage[ListedCall],
    )
    def get(self, request: Request) -> Response:
        given = {name: value for name, value in self.query(CallFilter).cleaned_data.items() if value}
        calls = Call.objects.filter(workspace=self.workspace).defer(*HEAVY_CALL_FIELDS)
        if tag := given.pop("tag", None):
            tagged = Result.objects.of(self.workspace).filter(facets__contains=[Facet.TAG.key(tag)])
            calls = calls.filter(Exists(tagged.filter(call=OuterRef("pk"))))
        return synced_page(
            self, lambda since: calls.filter(changed_calls(self.workspace, since), **given), self._listed
        )

    @extend_schema(
        summary="Send one call, or a list of up to 1,000",
        parameters=query_parameters(SourceChoice),
        request=Transcript,
        responses=Receipt,
    )
    def post(self, request: Request) -> Response:
        source = self.query(SourceChoice).cleaned_data["source"] or None
        body: Any = request.data
        payloads = body if isinstance(body, list) else [body]
        if len(payloads) > MAX_BATCH:
            raise TooLarge(f"A batch may hold {MAX_BATCH:,} calls, and this one has {len(payloads):,}.")
        if wait := rate_limits.spend(
            f"calls:{self.key.pk}", limit=settings.INGEST_CALLS_PER_MINUTE, amount=len(payloads)
        ):
            raise Throttled(wait)
        receipt = receive_payloads(workspace=self.workspace, payloads=payloads, source=source)
        if receipt.rejected and not isinstance(body, list):
            raise ValidationError(receipt.rejected[0].errors)
        return respond(receipt)

    def _listed(self, calls: Sequence[Call]) -> Iterator[ListedCall]:
        prefix = Facet.TAG + SEPARATOR
        tags: dict[UUID, set[str]] = defaultdict(set)
        updated = {call.pk: call.touched_at for call in calls}
        results = Result.objects.of(self.workspace).filter(call__in=calls)
        for call_id, facets, touched_at in results.values_list("call", "facets", "touched_at"):
            updated[call_id] = max(updated[call_id], touched_at)
            tags[call_id].update(facet.removeprefix(prefix) for facet in facets if facet.startswith(prefix))
        for call in calls:
            yield ListedCall(
                **dict(CallSummary.model_validate(call)), tags=sorted(tags[call.pk]), updated_at=updated[call.pk]
            )


class DeletionsView(WorkspaceView):
    @extend_schema(
        summary="List the calls and results that were deleted in the last 90 days",
        parameters=[*query_parameters(SyncQuery), *PAGING],
        responses=SyncedPage[Deleted],
    )
    def get(self, request: Request) -> Response:
        gone = Deletion.objects.filter(workspace_id=self.workspace.pk)
        return synced_page(
            self,
            lambda since: gone.filter(deleted_at__gte=since) if since else gone,
            lambda found: map(Deleted.model_validate, found),
        )


class CallView(WorkspaceView):
    @extend_schema(summary="A call, with each cohort's outcome", responses=ReviewedCall)
    def get(self, request: Request, call_id: UUID) -> Response:
        return respond(reviewed_calls(self.workspace, [self._call(call_id)])[0])

    @extend_schema(summary="Add facts that arrived late", request=LateFacts, responses=ReviewedCall)
    def patch(self, request: Request, call_id: UUID) -> Response:
        call = self._call(call_id)
        try:
            add_facts(call=call, extracted=self.body(LateFacts)["extracted"])
        except InvalidCall as error:
            raise ValidationError(error.errors) from None
        return self.get(request, call_id)

    @extend_schema(summary="Delete a call and its results", responses={204: None})
    def delete(self, request: Request, call_id: UUID) -> Response:
        call = self._call(call_id)
        delete_calls(workspace=self.workspace, call_ids=[call.pk])
        Activity.record(workspace=self.workspace, actor=self.key, action=f"Deleted call {call.external_id}")
        return Response(status=204)

    def _call(self, call_id: UUID) -> Call:
        return get_object_or_404(Call, workspace=self.workspace, pk=call_id)
