import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.notifications.deliveries import destinations, outbox
from scoring.notifications.deliveries.after_call import endpoints_of
from scoring.notifications.deliveries.log_filter import LogFilter
from scoring.notifications.deliveries.models import CallEvent, Channel, Delivery, Destination, State

PAGE_SIZE = 25
IN_A_FOLDER = "was written to the mail folder, where only the operator can read it."


class EndpointForm(forms.Form):
    url = forms.CharField(
        label="URL",
        validators=[destinations.validate_webhook_url],
        widget=forms.URLInput({"placeholder": "https://example.com/callqa"}),
    )
    events = forms.MultipleChoiceField(
        label="Send when",
        choices=CallEvent.choices,
        initial=[CallEvent.SCORED],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )


class EndpointChangeForm(EditForm, EndpointForm):
    enabled = forms.BooleanField(
        label="On", required=False, help_text="Calls that are scored while it is off are not sent later."
    )

    def __init__(self, data: QueryDict | None, *, endpoint: Destination) -> None:
        super().__init__(
            data, initial={"url": endpoint.address, "events": endpoint.events, "enabled": endpoint.enabled}
        )


class LogPage(LogFilter):
    state = forms.ChoiceField(choices=[("", "Any state"), *State.choices], required=False)
    before = forms.UUIDField(required=False)


@roles(read=Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    form = EndpointForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            endpoint = destinations.add_endpoint(workspace=request.workspace, actor=request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            # Shown in this reply and nowhere else: a redirect would have to keep the secret in the session.
            return _endpoint_page(request, endpoint, secret=endpoint.secret)
    context = {"form": form, "endpoints": endpoints_of(request.workspace.pk), **log_context(request)}
    return render(request, "notifications/deliveries/index.html", context)


@roles(read=Role.ADMIN)
def endpoint(request: MemberRequest, destination_id: UUID) -> HttpResponse:
    found = _endpoint(request, destination_id)
    form = EndpointChangeForm(request.POST, endpoint=found) if request.method == "POST" else None
    if form and form.is_valid():
        try:
            destinations.change_endpoint(endpoint=found, actor=request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The endpoint is saved.")
            return redirect("webhook", request.workspace.slug, found.pk)
    return _endpoint_page(request, found, form=form)


@require_POST
def test(request: MemberRequest, destination_id: UUID) -> HttpResponse:
    found = _endpoint(request, destination_id)
    report_test(request, lambda: [destinations.ping(found)])
    return redirect("webhook", request.workspace.slug, found.pk)


@require_POST
def renew_secret(request: MemberRequest, destination_id: UUID) -> HttpResponse:
    found = _endpoint(request, destination_id)
    return _endpoint_page(request, found, secret=destinations.renew_secret(destination=found, actor=request.user))


@require_POST
def resend_failed(request: MemberRequest, destination_id: UUID) -> HttpResponse:
    queued = outbox.resend_failed(_endpoint(request, destination_id))
    messages.success(request, f"Queued {queued:,} to be sent again." if queued else "No delivery has failed.")
    return redirect("webhook", request.workspace.slug, destination_id)


@require_POST
def remove(request: MemberRequest, destination_id: UUID) -> HttpResponse:
    destinations.remove_endpoint(endpoint=_endpoint(request, destination_id), actor=request.user)
    messages.success(request, "The endpoint is removed.")
    return redirect("webhooks", request.workspace.slug)


@roles(read=Role.ADMIN)
def delivery(request: MemberRequest, delivery_id: UUID) -> HttpResponse:
    found = get_object_or_404(outbox.log_of(request.workspace), pk=delivery_id)
    if request.method == "POST":
        queued = outbox.resend(Delivery.objects.filter(pk=found.pk))
        messages.success(request, "It is queued to be sent again." if queued else "It is being sent right now.")
        return redirect("delivery", request.workspace.slug, found.pk)
    body = found.body and json.dumps(json.loads(found.body), indent=2, ensure_ascii=False)
    return render(request, "notifications/deliveries/delivery.html", {"delivery": found, "body": body})


def report_test(request: MemberRequest, run: Callable[[], Iterable[Delivery]]) -> None:
    try:
        sent = run()
    except ValidationError as refusal:
        messages.error(request, refusal.messages[0])
        return
    by_error = defaultdict(list)
    for each in sent:
        if each.destination.channel == Channel.EMAIL and each.state == State.DELIVERED and not settings.EMAIL_HOST:
            messages.warning(request, f"There is no mail server, so the test to {each.destination} {IN_A_FOLDER}")
        else:
            by_error[each.attempts[-1].error].append(str(each.destination))
    for error, names in by_error.items():
        if error:
            messages.error(request, f"The test did not reach {', '.join(names)}. {error}")
        else:
            messages.success(request, f"The test was delivered to {', '.join(names)}.")


def log_context(request: MemberRequest, **scope: UUID) -> dict[str, object]:
    """For deliveries/log.html. A filter that cannot be read is left out."""
    form = LogPage(request.GET.dict() | scope)
    form.is_valid()
    deliveries = form.deliveries(request.workspace)
    if before := form.cleaned_data.get("before"):
        deliveries = deliveries.filter(pk__lt=before)
    found = list(deliveries[: PAGE_SIZE + 1])
    older = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
    return {"log_filter": form, "deliveries": found[:PAGE_SIZE], "older_deliveries": older}


def _endpoint(request: MemberRequest, destination_id: UUID) -> Destination:
    return get_object_or_404(endpoints_of(request.workspace.pk), pk=destination_id)


def _endpoint_page(
    request: MemberRequest, found: Destination, *, form: EndpointChangeForm | None = None, secret: str = ""
) -> HttpResponse:
    form = form or EndpointChangeForm(None, endpoint=found)
    context = {"endpoint": found, "form": form, "secret": secret, **log_context(request, webhook=found.pk)}
    return render(request, "notifications/deliveries/endpoint.html", context)
