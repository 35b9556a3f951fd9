import json
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from billing.models import UsageEntry
from cohorts.calls.models import Call
from scoring.insights import embedder
from scoring.insights.questions import groups
from scoring.notifications.deliveries.tasks import send_deliveries
from scoring.operations.retention import expiry
from scoring.operations.tasks import apply_retention
from scoring.pipeline.rescores import sweep
from scoring.results.models import QuestionGroup
from scoring.results.tasks import fold_changes
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle
from tests.fake_llm import Behaviour, filled
from tests.notifications.deliveries.conftest import endpoint, receiver  # noqa: F401
from tests.operations.tables import tables_holding

WORD = "quokka"
PAGE = "/w/clinic/settings/retention/"


def aged(external_id, days, **fields):
    return a_call(external_id, started_at=(timezone.now() - timedelta(days=days)).isoformat(), **fields)


def quoting(schema, definitions):
    """A reply with one item in every list, and the word in every text."""
    match schema:
        case {"$ref": reference}:
            return quoting(definitions[reference.rpartition("/")[2]], definitions)
        case {"type": "object"}:
            return {name: quoting(part, definitions) for name, part in schema["properties"].items()}
        case {"type": "array"}:
            return [quoting(schema["items"], definitions)]
    value = filled(schema, definitions)
    return WORD if value == "Sample text" else value


@pytest.mark.usefixtures("endpoint")
@pytest.mark.parametrize("by", ["request", "retention"])
def test_a_deleted_calls_text_is_in_no_table_and_its_charge_remains(api, pages, workspace, llm, monkeypatch, by):
    monkeypatch.setattr(embedder, "load_embedder", lambda *_: lambda texts: np.full((len(texts), 4), 0.5, "f"))
    cohort = add_cohort(workspace, criteria=[{"name": "Kind", "description": "Is kind"}], step_prompt="Note the pet.")
    add_calls(workspace, a_call("first"))
    settle()
    schema = llm.requests[0].body["response_format"]["json_schema"]["schema"]
    reply = json.dumps(quoting(schema, schema.get("$defs", {})))
    llm.script.extend([Behaviour(content=reply), Behaviour(content=reply.replace(WORD, "wombat"))])
    turns = [
        {"role": "agent", "text": WORD, "knowledge": [WORD], "tool_calls": [{"name": "find", "result": WORD}]},
        {"role": "caller", "text": f"Can I bring my {WORD}?"},
    ]
    facts = {"instructions": WORD, "extracted": {"pet": WORD}, "metadata": {"pet": WORD}}
    [call] = add_calls(workspace, aged("gone", 3, turns=turns, **facts))
    settle()
    add_calls(workspace, a_call("stays"))
    settle()
    sheet = f"/qa/results/{result_of(cohort, 'gone').pk}"
    groups.group_some()
    QuestionGroup.objects.update(name=f"Bringing a {WORD}")
    send_deliveries()
    fold_changes()
    api.patch(sheet, {"override": "fail", "note": WORD})
    api.put(f"{sheet}/wer-corrections", {"corrections": [{"turn": 1, "text": f"{WORD}s"}]})
    assert tables_holding(WORD) >= {
        "calls_call",
        "deliveries_delivery",
        "insights_groupedquestion",
        "insights_questiongroup",
        "insights_tally",
        "scoring_correction",
        "scoring_evaluation",
        "scoring_result",
    }
    change_cohort(cohort, criteria=[says("hello")])
    sweep()
    settle()

    if by == "request":
        api.delete(f"/qa/calls/{call.pk}")
    else:
        pages.post(PAGE, {"days": 2, "confirmed_days": 2})
        apply_retention()
    fold_changes()
    assert tables_holding(WORD) == set()
    assert (Call.objects.count(), UsageEntry.objects.count()) == (2, 3)


def test_calls_are_kept_for_ever_until_their_own_workspace_says_otherwise(workspace, other_workspace, monkeypatch):
    monkeypatch.setattr(expiry, "CHUNK", 2)
    add_calls(workspace, aged("new", 29.9), *(aged(number, 30.1) for number in range(5)))
    add_calls(other_workspace, aged("other", 3000))
    apply_retention()
    assert Call.objects.count() == 7
    expiry.set_retention(workspace=workspace, days=30, actor="Test")
    apply_retention()
    assert sorted(Call.objects.values_list("external_id", flat=True)) == ["new", "other"]


def test_the_page_asks_before_it_deletes_and_logs_the_change(pages, workspace, teammate):
    add_calls(workspace, aged(1, 40), aged(2, 20))
    assert signed_in(teammate).post(PAGE, {"days": 30, "confirmed_days": 30}).status_code == 403
    assert "This deletes 1 call now" in pages.post(PAGE, {"days": 30}).text
    assert "This deletes 2 calls now" in pages.post(PAGE, {"days": 10, "confirmed_days": 30}).text
    assert "greater than or equal to 1" in pages.post(PAGE, {"days": 0}).text
    pages.post(PAGE, {"days": 30, "confirmed_days": 30})
    pages.post(PAGE, {"days": ""})
    assert list(workspace.activity_set.order_by("pk").values_list("action", flat=True)) == [
        "Set calls to be kept for 30 days",
        "Set calls to be kept for ever",
    ]


def test_a_workspace_that_fails_holds_up_no_other(workspace, other_workspace, monkeypatch, caplog):
    for each in (workspace, other_workspace):
        add_calls(each, aged("old", 40))
        each.retention_days = 30
        each.save()
    seen = []

    def fail_for_the_first(each):
        seen.append(each)
        assert each != seen[0]

    monkeypatch.setattr(expiry, "expire_arrivals", fail_for_the_first)
    assert expiry.expire_some()
    assert [call.workspace for call in Call.objects.all()] == seen[:1]
    assert f"Retention failed for workspace {seen[0].pk}" in caplog.text
