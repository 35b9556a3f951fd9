"""The Test button: what can be found out about a connection without waiting for a call."""

from dataclasses import dataclass
from datetime import timedelta

import httpx2
from django.template.defaultfilters import pluralize
from django.utils import timezone

from cohorts.calls.platforms.api import PullError
from qaproject.common.outbound import fault_in
from qaproject.common.turns import release_database
from scoring.intake.connections.actions import retry_now
from scoring.intake.connections.client import platform_api
from scoring.intake.connections.models import Connection
from scoring.intake.connections.webhook import LISTENING

LOOK_BACK_DAYS = 7


@dataclass(frozen=True)
class Diagnosis:
    level: str
    text: str


def check(connection: Connection) -> list[Diagnosis]:
    findings = [_check_key(connection)] if connection.api_key else []
    return findings if connection.pulls else [*findings, _check_webhook(connection)]


def _check_key(connection: Connection) -> Diagnosis:
    since = timezone.now() - timedelta(days=LOOK_BACK_DAYS)
    try:
        with platform_api(connection) as api:
            page = connection.api.list_page(api, since)
            # A key may list calls and yet not be allowed to read their agents.
            faults = [each.fault for each in connection.api.fetch(api, page.calls[:1]) if each.fault]
    except PullError as error:
        return Diagnosis("error", str(error))
    if connection.failing:
        retry_now(connection)
    if faults:
        return Diagnosis(
            "warning", f"The key lists calls, but one of them or its prompt could not be fetched. {faults[0]}"
        )
    listed = page.calls
    if page.next_cursor and not listed:
        return Diagnosis("success", "The key works.")
    count = f"{'at least ' if page.next_cursor else ''}{len(listed) or 'no'} finished call{pluralize(listed)}"
    label = connection.platform.label
    return Diagnosis("success", f"The key works. {label} lists {count} in the last {LOOK_BACK_DAYS} days.")


def _check_webhook(connection: Connection) -> Diagnosis:
    if not connection.webhook_secret:
        return Diagnosis("error", "Every delivery is refused until the secret is saved below.")
    if fault_in(httpx2.URL(connection.webhook_url)):
        return Diagnosis(
            "warning",
            "The webhook URL is not a public https address, so only a sender on this machine or network can reach it. "
            "For a hosted platform, pull instead, or have the operator set CALLQA_PUBLIC_URL.",
        )
    release_database()
    try:
        # The address is the operator's own, and may well resolve to a private one from here.
        reached = LISTENING in httpx2.get(connection.webhook_url, timeout=10, trust_env=False).text
    except httpx2.HTTPError:
        reached = False
    if not reached:
        return Diagnosis("error", "The webhook URL does not lead back here. Check CALLQA_PUBLIC_URL and the proxy.")
    return Diagnosis("success", "The webhook URL leads here. To test the secret too, make a call and watch this page.")
