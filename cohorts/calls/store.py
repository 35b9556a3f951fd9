"""Storing calls so that sending one twice, late or at the same moment leaves one whole call."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from cohorts.calls.agents import note_names
from cohorts.calls.identity import is_same_call
from cohorts.calls.masking import mask_call, mask_text
from cohorts.calls.models import AgentVersion, Call
from cohorts.calls.platforms.payload import listed
from cohorts.calls.plausibility import GREETING_ONLY, REPAIRS, checked
from cohorts.calls.sides import swapped
from cohorts.calls.transcript import ENDED, UNSTATED, Transcript, storable
from qaproject.common import bulk
from qaproject.workspaces.models import Workspace


@dataclass
class Stored:
    created: list[Call] = field(default_factory=list)
    updated: list[Call] = field(default_factory=list)
    unchanged: int = 0


def masked(workspace: Workspace, transcript: Transcript) -> Transcript:
    return mask_call(transcript, **workspace.masking)


def masked_text(workspace: Workspace, text: str) -> str:
    """For anything that a person types and CallQA stores, such as a note or a comment."""
    return mask_text(storable(text), **workspace.masking)


def as_stored(workspace: Workspace, transcript: Transcript) -> Transcript:
    return masked(workspace, checked(transcript))


def other_calls(workspace: Workspace, arrivals: Sequence[Transcript]) -> list[Call | None]:
    """For each arrival, the stored call that has its id and is a different call."""
    rows = Call.objects.filter(workspace=workspace, external_id__in={each.external_id for each in arrivals})
    holders = {call.external_id: call for call in rows}
    found = [(holders.get(arrival.external_id), arrival) for arrival in arrivals]
    return [
        call if call and not is_same_call(call.transcript, as_stored(workspace, arrival)) else None
        for call, arrival in found
    ]


@transaction.atomic
def store_calls(*, workspace: Workspace, transcripts: Sequence[Transcript]) -> Stored:
    calls = Call.objects.filter(workspace=workspace)
    # Parallel batches take their locks in one order, so they cannot deadlock.
    in_order = sorted(transcripts, key=lambda each: each.external_id)
    sent_ids = {each.external_id for each in in_order}
    digests = dict(calls.filter(external_id__in=sent_ids).values_list("external_id", "digest"))
    stored, new, repeats = Stored(), {}, []

    def new_calls() -> Iterator[Call]:
        for transcript in in_order:
            arrival = as_stored(workspace, transcript)
            digest = hashlib.sha256(arrival.model_dump_json().encode()).hexdigest()[:32]
            if digests.get(arrival.external_id) == digest:
                stored.unchanged += 1
            elif arrival.external_id in digests:
                repeats.append((arrival, digest))
            else:
                call = _new_call(workspace, arrival, digest)
                new[call.pk] = call, arrival
                yield call
            digests[arrival.external_id] = digest

    inserted = bulk.insert(new_calls(), skip_existing=True)
    stored.created = [call for call, _ in new.values() if call.pk in inserted]
    lost_races = [(arrival, call.digest) for call, arrival in new.values() if call.pk not in inserted]
    _merge_repeats(workspace, lost_races + repeats, stored)
    _note_versions(workspace, stored.created + stored.updated)
    note_names(workspace, stored.created + stored.updated)
    return stored


def merged(known: Transcript, arrival: Transcript) -> Transcript:
    """What a later delivery leaves out is kept, so events may come in any order."""
    if known.status == ENDED and arrival.status not in (ENDED, UNSTATED):
        return known
    if _has_other_sides(known, arrival):
        # The stored prompt, variables and transfers are the other side's.
        known = swapped(known)
    if arrival.has_speech and GREETING_ONLY in listed(known.metadata, REPAIRS):
        # That was told from the words, and someone may have picked up since.
        known = known.model_copy(update={"voicemail": None})
    news = {name: value for name, value in arrival if value not in (None, "", ())}
    for name in ("extracted", "metadata"):
        news[name] = getattr(known, name) | news[name]
    if known.has_speech and not arrival.has_speech:
        news.pop("turns", None)
    elif REPAIRS not in arrival.metadata:
        news["metadata"].pop(REPAIRS, None)
    # One event may bring the length and another the words.
    return checked(known.model_copy(update=news))


def _has_other_sides(known: Transcript, arrival: Transcript) -> bool:
    sides = [[turn.role for turn in call.turns if turn.text and turn.role != "other"] for call in (known, arrival)]
    return len(sides[0]) == len(sides[1]) > 1 and all(one != other for one, other in zip(*sides, strict=True))


def _new_call(workspace: Workspace, arrival: Transcript, digest: str) -> Call:
    call = Call(workspace=workspace, digest=digest, **Call.columns(arrival))
    call.status = arrival.status or ENDED
    call.started_at = arrival.started_at or timezone.now() - timedelta(seconds=arrival.known_seconds or 0)
    return call


def _merge_repeats(workspace: Workspace, repeats: list[tuple[Transcript, str]], stored: Stored) -> None:
    rows = Call.objects.filter(workspace=workspace, external_id__in=[arrival.external_id for arrival, _ in repeats])
    calls = {call.external_id: call for call in rows.order_by("external_id").select_for_update(no_key=True)}
    for arrival, digest in repeats:
        call = calls.get(arrival.external_id)
        if call is None or (latest := merged(known := call.transcript, arrival)) == known:
            stored.unchanged += 1
            continue
        columns = Call.columns(latest) | {"digest": digest}
        if latest.recording_url == known.recording_url:
            # A link that cannot be decrypted today is kept for when its key is back.
            del columns["recording_url"]
        vars(call).update(columns)
        call.save(update_fields=columns)
        stored.updated.append(call)


def _note_versions(workspace: Workspace, calls: list[Call]) -> None:
    earliest: dict[tuple[str, str], datetime] = {}
    for call in calls:
        key = call.agent, call.agent_version
        earliest[key] = min(call.started_at, earliest.get(key, call.started_at))
    versions = AgentVersion.objects.filter(
        workspace=workspace, agent__in={agent for agent, _ in earliest}, version__in={name for _, name in earliest}
    )
    known = {(row.agent, row.version): row.first_call_at for row in versions}
    for (agent, version), moment in sorted(earliest.items()):
        if (agent, version) not in known:
            row = AgentVersion(workspace=workspace, agent=agent, version=version, first_call_at=moment)
            AgentVersion.objects.bulk_create([row], ignore_conflicts=True)
        elif known[agent, version] <= moment:
            continue
        versions.filter(agent=agent, version=version, first_call_at__gt=moment).update(first_call_at=moment)
