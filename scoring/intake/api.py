from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.db.models import Exists, OuterRef
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.models import Call
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from cohorts.calls.transcript import InvalidCall, Transcript
from qaproject.common import rate_limits
from qaproject.common.api import PAGING, NoUnknownFields, Page, TooLarge, query_parameters, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Activity
from scoring.intake.ingest import Receipt, add_facts, receive_payloads
from scoring.models import Result
from scoring.results.deletion import delete_calls
from scoring.results.documents import HEAVY_CALL_FIELDS, CallSummary, ReviewedCall, reviewed_calls
from scoring.results.facets import SEPARATOR, Facet
from scoring.results.filters import choice, words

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
    tags: list[str] = []


class CallsView(WorkspaceView):
    @extend_schema(
        operation_id="calls_list",
        summary="List calls",
        parameters=[*query_parameters(CallFilter), *PAGING],
        responses=Page[ListedCall],
    )
    def get(self, request: Request) -> Response:
        given = {name: value for name, value in self.query(CallFilter).cleaned_data.items() if value}
        calls = Call.objects.filter(workspace=self.workspace).defer(*HEAVY_CALL_FIELDS)
        if tag := given.pop("tag", None):
            tagged = Result.objects.of(self.workspace).filter(facets__contains=[Facet.TAG.key(tag)])
            calls = calls.filter(Exists(tagged.filter(call=OuterRef("pk"))))
        return self.page(calls.filter(**given), self._listed)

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
        for call_id, facets in Result.objects.of(self.workspace).filter(call__in=calls).values_list("call", "facets"):
            tags[call_id].update(facet.removeprefix(prefix) for facet in facets if facet.startswith(prefix))
        for call in calls:
            yield ListedCall.model_validate(call).model_copy(update={"tags": sorted(tags[call.pk])})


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
