"""Whether a cohort takes a call, and if not, why. Ingest, backfill and previews all ask here."""

import hashlib
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import models

from cohorts.calls.models import Call
from cohorts.calls.transcript import ENDED, EndKind
from cohorts.conditions import Condition
from cohorts.models import Cohort
from cohorts.releases import boost_periods


class SkipReason(models.TextChoices):
    DISABLED = "disabled", "The cohort is off"
    NOT_ENDED = "not_ended", "The call has not ended"
    AGENT = "agent", "Another agent"
    AGENT_VERSION = "agent_version", "Another agent version"
    DATE = "date", "Outside the cohort's dates"
    TOO_SHORT = "too_short", "Too short"
    TOO_LONG = "too_long", "Too long"
    VOICEMAIL = "voicemail", "Voicemail"
    DISCONNECTION_REASON = "disconnection_reason", "Another end reason"
    EXTRACTION_FILTER = "extraction_filter", "A fact filter does not match"
    NO_TRANSCRIPT = "no_transcript", "No speech"
    NOT_SAMPLED = "not_sampled", "Not in the sample"
    WEEKLY_MAX = "weekly_max", "Over the weekly maximum"
    SPEND_LIMIT = "spend_limit", "Over the spend limit"


class CallFacts(NamedTuple):
    """All that matching needs of a call, so that a backfill never loads a transcript."""

    id: UUID
    external_id: str
    agent: str
    agent_version: str
    status: str
    started_at: datetime
    duration_seconds: float | None
    voicemail: bool | None
    disconnection_reason: str
    disconnection_kind: str | None
    extracted: dict[str, Any]
    has_speech: bool
    variables: Any = None

    @classmethod
    def of(cls, call: Call) -> Self:
        return cls._make([*(getattr(call, name) for name in cls._fields[:-1]), call.metadata.get("variables")])

    @classmethod
    def load(cls, calls: models.QuerySet[Call]) -> list[Self]:
        return [cls._make(row) for row in calls.values_list(*cls._fields[:-1], "metadata__variables")]


def day_start(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time.min, zone)


def week_of(moment: datetime, zone: ZoneInfo) -> date:
    day = moment.astimezone(zone).date()
    return day - timedelta(days=day.weekday())


def week_range(monday: date, zone: ZoneInfo) -> tuple[datetime, datetime]:
    return day_start(monday, zone), day_start(monday + timedelta(days=7), zone)


class Eligibility:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self.zone = cohort.workspace.zone
        self.end_reasons = {reason.casefold() for reason in cohort.disconnection_reasons}

    # Most of a workspace's cohorts turn a call away before they need these two.
    @cached_property
    def conditions(self) -> list[Condition]:
        return self.cohort.conditions

    @cached_property
    def boosts(self) -> list[tuple[datetime, datetime]]:
        return boost_periods(self.cohort)

    def draw(self, call: CallFacts) -> float:
        """A number from 0 up to 1 that is fixed for this cohort and call."""
        digest = hashlib.blake2b(call.external_id.encode(), key=self.cohort.sample_key.encode(), digest_size=6)
        return int.from_bytes(digest.digest()) / 2**48

    def chance(self, call: CallFacts) -> float:
        return 1 if any(start <= call.started_at < end for start, end in self.boosts) else self.cohort.sample_rate / 100

    def skip_reason(self, call: CallFacts) -> SkipReason | None:
        """The weekly maximum and the spend limit depend on other calls, and are applied under a lock later."""
        if not self.cohort.enabled:
            return SkipReason.DISABLED
        return self._mismatch(call) or (None if self.draw(call) < self.chance(call) else SkipReason.NOT_SAMPLED)

    def _mismatch(self, call: CallFacts) -> SkipReason | None:
        cohort, seconds = self.cohort, call.duration_seconds
        if call.status != ENDED:
            return SkipReason.NOT_ENDED
        if cohort.agents and call.agent not in cohort.agents:
            return SkipReason.AGENT
        if cohort.agent_versions and call.agent_version not in cohort.agent_versions:
            return SkipReason.AGENT_VERSION
        day = call.started_at.astimezone(self.zone).date()
        if not (cohort.start_date or day) <= day <= (cohort.end_date or day):
            return SkipReason.DATE
        if seconds is not None and seconds < (cohort.min_duration_seconds or 0):
            return SkipReason.TOO_SHORT
        if seconds is not None and cohort.max_duration_seconds is not None and seconds > cohort.max_duration_seconds:
            return SkipReason.TOO_LONG
        if (call.voicemail or call.disconnection_kind == EndKind.VOICEMAIL) and not cohort.include_voicemail:
            return SkipReason.VOICEMAIL
        if self.end_reasons and not self.end_reasons & {call.disconnection_reason.casefold(), call.disconnection_kind}:
            return SkipReason.DISCONNECTION_REASON
        if not all(condition.holds(call.extracted, call.variables) for condition in self.conditions):
            return SkipReason.EXTRACTION_FILTER
        return None if call.has_speech else SkipReason.NO_TRANSCRIPT
