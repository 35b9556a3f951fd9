"""Synthflow: a post-call webhook, or a call from the REST API."""

from cohorts.calls.platforms.description import COMMON_FIELDS, Source, kinds_by_reason
from cohorts.calls.platforms.payload import (
    Json,
    at,
    decoded,
    epoch,
    iso,
    known,
    label,
    link,
    listed,
    number,
    section,
    text,
)
from cohorts.calls.platforms.turns import TurnBuilder, flat_rows
from cohorts.calls.transcript import EndKind, InvalidCall, Role

ROLES: dict[str, Role] = {"bot": "agent", "human": "caller"}
LIVE_STATUSES = {"pending", "queue", "queued", "initiated", "ringing", "in-progress"}
# These run after the call, on its transcript.
ANALYSES = ("extract_info", "custom_eval")
KINDS = kinds_by_reason(
    {
        EndKind.CALLER_HANGUP: "human_goodbye human_pick_up_cut_off",
        EndKind.AGENT_HANGUP: "agent_goodbye custom_end_call",
        EndKind.VOICEMAIL: "voicemail voicemail_message_left hangup_on_voicemail left_voicemail",
        EndKind.NO_ANSWER: "no-answer busy",
        EndKind.TIME_LIMIT: "max_duration",
        EndKind.ERROR: "failed",
    }
)


def recognises(payload: Json) -> bool:
    calls = listed(payload, "response", "calls")
    call = section(calls[0]) if calls else section(payload, "call") or payload
    return "call_id" in call and ("executed_actions" in payload or {"model_id", "end_call_reason"} <= call.keys())


def read(payload: Json) -> Json | None:
    calls = listed(payload, "response", "calls")
    if len(calls) > 1:
        raise InvalidCall({"response.calls": ["This reply holds several calls. Send the list itself."]})
    call = payload | (section(calls[0]) if calls else section(payload, "call"))
    status, reason = text(call, "call_status") or text(call, "status"), label(call, "end_call_reason")
    if status in LIVE_STATUSES:
        return None
    kind = KINDS.get(status) or KINDS.get(reason)
    actions = {text(action, "name") or key: action for key, action in section(call, "executed_actions").items()}
    analyses = {name: each for name, each in actions.items() if text(each, "action_type").startswith(ANALYSES)}
    return {
        "external_id": text(call, "call_id"),
        "agent": label(call, "model_id"),
        "started_at": iso(epoch(call, "start_time")),
        "duration_seconds": number(call, "duration"),
        "disconnection_reason": label(call, "custom_end_call_reason") or reason,
        "disconnection_kind": kind,
        "recording_url": link(call.get("recording_url")),
        "extracted": _extracted(call, analyses),
        "metadata": {
            **section(call, "metadata"),
            **known(
                direction=text(call, "type_of_call"),
                customer_number=text(call, "lead", "phone_number") or text(call, "lead_phone_number"),
                agent_number=text(call, "agent_phone_number"),
                variables=known(name=text(call, "lead", "name"))
                | (section(call, "lead", "prompt_variables") or section(decoded(call.get("prompt_variables")))),
            ),
        },
        "tools_recorded": isinstance(call.get("executed_actions"), dict),
        "turns": _turns(call, {name: action for name, action in actions.items() if name not in analyses}),
    }


def _extracted(call: Json, analyses: Json) -> Json:
    found = section(call, "analysis") or section(call, "judge_results")
    for action in analyses.values():
        found = found | section(decoded(at(action, "return_value")))
    collected = section(call, "collected_variables")
    # The REST API groups them by agent.
    for group in (collected, *map(section, collected.values())):
        found = found | {name: at(slot, "value") for name, slot in group.items() if at(slot, "collected") is True}
    return found


def _turns(call: Json, actions: Json) -> list[Json]:
    log = flat_rows(text(call, "transcript"), ROLES)
    spoken = [words.casefold() for _, words in log]
    places: dict[int, list[str]] = {}
    for name, action in actions.items():
        places.setdefault(_earliest_place(action, log, spoken), []).append(name)
    dialogue = TurnBuilder()
    for index, (speaker, words) in enumerate([*log, ("bot", "")]):
        for name in places.get(index, ()):
            action, fault = actions[name], text(actions[name], "error_message")
            dialogue.invoke(name, name, at(action, "parameters_from_llm"))
            dialogue.answer(name, at(action, "return_value") or fault or None, error=True if fault else None)
        dialogue.say(ROLES[speaker], words)
    return dialogue.finish()


def _earliest_place(action: object, log: list[tuple[str, str]], spoken: list[str]) -> int:
    """Actions come with no place in the transcript. Each goes to the first reply after its arguments were said."""
    if at(action, "run_action_before_call_start") is True:
        return 0
    values = [text(value).casefold() for value in section(decoded(at(action, "parameters_from_llm"))).values()]
    heard = [next((index for index, words in enumerate(spoken) if value in words), 0) for value in values[:50]]
    after = max([*heard, next((index for index, (speaker, _) in enumerate(log) if speaker == "human"), 0)])
    return next((index for index in range(after, len(log)) if log[index][0] == "bot"), len(log))


SOURCE = Source("Synthflow", "call.call_id", recognises, read, KINDS.get, own_fields=COMMON_FIELDS | {"external_id"})
