import io
import json

from django.core.management import call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from cohorts.calls.models import Call
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.plausibility import checked
from cohorts.calls.transcript import read_call
from qaproject.workspaces.models import new_id
from scoring.intake.ingest import receive_calls
from scoring.results.documents import WholeCall
from scoring.review.exports import lines
from tests.cohorts.files.conftest import read_all
from tests.cohorts.platforms.payloads import CALLS
from tests.factories import a_call, add_calls, add_cohort, settle

words = st.text(max_size=8) | st.sampled_from(["02/03/2026", "n/a", "007", " a ", "User: hi", "\u2028", "[1]"])
data = st.dictionaries(words | st.just("date"), words | st.none() | st.integers() | st.booleans(), max_size=2)
seconds = st.none() | st.floats(0, 90_000)
turns = st.fixed_dictionaries(
    {"role": st.sampled_from(["agent", "caller", "other"]), "text": words, "start": seconds, "end": seconds},
    optional={
        "node": words,
        "reference_text": words,
        "tool_calls": st.lists(st.fixed_dictionaries({"name": words, "arguments": data}), max_size=1),
    },
)
calls = st.fixed_dictionaries(
    {"external_id": words.filter(lambda each: each.strip("\0")), "turns": st.lists(turns, max_size=3)},
    optional={"duration_seconds": seconds, "extracted": data, "metadata": data, "voicemail": st.booleans()}
    | dict.fromkeys(("agent", "agent_version", "status", "instructions", "disconnection_reason"), words),
)


@given(st.lists(calls.map(read_call), min_size=1, max_size=2))
def test_any_exported_call_reads_back_the_same(originals):
    text = "".join(f"{WholeCall(id=new_id(), **dict(call)).model_dump_json()}\n" for call in originals)
    assert [row.call for row in read_all({"calls.jsonl": text})[0]] == list(map(checked, originals))


def documents(reply):
    return [json.loads(line) for line in reply.getvalue().splitlines()]


def test_exported_calls_import_again_unchanged(pages, workspace, other_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "ROWS_AT_ONCE", 2)
    sent = [read_payload(make(number), source) for number, (source, make) in enumerate(CALLS.items(), 1)]
    receive_calls(workspace=workspace, transcripts=sent)
    add_calls(workspace, a_call(agent_says="Card 4012888888881881?", extracted={"date": "02/03/2026"}))
    path, said = tmp_path / "calls.jsonl", io.StringIO()
    path.write_bytes(pages.get(reverse("export-calls", args=[workspace.slug])).getvalue())
    for each in (workspace, other_workspace):
        call_command("import_calls", path, workspace=each.slug, stdout=said)
    assert "0 created, 0 updated, 7 unchanged" in said.getvalue()
    here, there = (
        [call.transcript for call in Call.objects.filter(workspace=each).order_by("external_id")]
        for each in (workspace, other_workspace)
    )
    assert here == there


def test_the_api_exports_the_filtered_calls_of_its_own_workspace(api, workspace, other_workspace):
    add_calls(workspace, a_call("c1"), a_call("c2", agent="sales"), a_call("c3", started_at="2020-01-01T00:00:00Z"))
    add_calls(other_workspace, a_call("theirs"))
    reply = api.get("/qa/calls/export?agent=desk&start_date=2021-01-01", HTTP_ACCEPT=lines.MEDIA_TYPE)
    assert [call["external_id"] for call in documents(reply)] == ["c1"]
    assert api.get("/qa/calls/export?start_date=soon").status_code == 400


def test_an_agents_name_keeps_its_spaces_in_an_export(api, workspace):
    add_calls(workspace, a_call("plain"), a_call("spaced", agent="desk "))
    assert [call["external_id"] for call in documents(api.get("/qa/calls/export", {"agent": "desk "}))] == ["spaced"]


def test_results_are_exported_as_they_are_listed(api, pages, workspace, other_workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("good"), a_call("bad", agent_says="What?"))
    settle()
    listed = api.get(f"/qa/cohorts/{cohort.pk}/results?verdict=fail").json()["results"]
    address = reverse("export-results", args=[workspace.slug, cohort.pk])
    assert [result["call"]["external_id"] for result in listed] == ["bad"]
    assert documents(api.get(f"/qa/cohorts/{cohort.pk}/results/export?verdict=fail")) == listed
    assert documents(pages.get(f"{address}?verdict=fail")) == listed
    assert pages.get(f"{address}?verdict=maybe").status_code == 400
    assert api.get(f"/qa/cohorts/{add_cohort(other_workspace).pk}/results/export").status_code == 404
