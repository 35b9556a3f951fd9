import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from scoring.accuracy.evaluation import measurement
from tests.fake_llm import Behaviour

pytestmark = pytest.mark.django_db
GREETS = 'The agent says "hello"'


def labelled(number, words="Hello", verdict="pass", **labels):
    labels = {"criteria": [{"description": GREETS, "verdict": verdict}], **labels}
    return {"external_id": str(number), "turns": [{"role": "agent", "text": words}], "labels": labels}


@pytest.fixture
def write(tmp_path):
    def write(*rows, name="calls.jsonl"):
        (tmp_path / name).write_text("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows))
        return str(tmp_path / name)

    return write


@pytest.fixture(autouse=True)
def one_at_a_time_without_waiting(settings, monkeypatch):
    settings.JUDGE_CONCURRENCY = 1
    monkeypatch.setattr(measurement, "RETRY_SECONDS", (0, 0))


def report(*arguments, fails=False):
    out = StringIO()
    if fails:
        with pytest.raises(CommandError, match="no answer"):
            call_command("evaluate_judge", *arguments, "--json", stdout=out)
    else:
        call_command("evaluate_judge", *arguments, "--json", stdout=out)
    return json.loads(out.getvalue())


def test_it_prints_kappa_misses_and_false_alarms(write):
    cases = [("Hello", "pass")] * 4 + [("Bye", "fail")] * 3 + [("Hello", "fail")] * 2 + [("Bye", "pass")]
    out = StringIO()
    call_command(
        "evaluate_judge", write(*(labelled(n, *c) for n, c in enumerate(cases))), "--disagreements", stdout=out
    )
    text = " ".join(out.getvalue().split())
    assert "Judge: offline (English only)" in text
    assert "10 0.40 2 of 5 1 of 5 0 All criteria" in text
    assert "Labelled pass, judged fail. The agent never said “hello”." in text


def test_a_verdict_of_not_applicable_is_counted_apart(write):
    figures = report(write(labelled(1, metrics={"latency": "fail"}, resolved=True)))["figures"]
    assert [(each["subject"], each["compared"], each["undecided"], each["kappa"]) for each in figures[1:]] == [
        (GREETS, 1, 0, None),
        ("latency", 0, 1, None),
        ("resolved", 0, 1, None),
    ]


def test_labels_may_come_in_a_file_of_their_own(write):
    labels = write({"external_id": 2, "criteria": [{"question": GREETS, "answer": False}]}, name="labels.jsonl")
    found = report(write(labelled(1), labelled(2)), "--labels", labels)
    assert (found["judged"], found["unlabelled"], found["figures"][0]["misses"]) == (1, 1, 1)


def test_the_llm_is_asked_once_a_call_and_never_sees_the_labels(write, llm):
    found = report(write(labelled(1), labelled(1.5, verdict="fail"), labelled(3)), "--model", "other", "--limit", "2")
    assert (found["model"], found["figures"][0]["misses"]) == ("other", 1)
    assert found["prompt_tokens"] == sum(request.tokens for request in llm.requests[-2:])
    first, second = (request.body for request in llm.requests)
    assert first == second


def test_offline_makes_no_request_though_a_key_is_set(write, llm):
    assert report(write(labelled(1)), "--offline")["judge"] == "offline"
    assert llm.requests == []


def test_a_judge_error_is_retried_or_counted_apart_and_never_graded(write, llm):
    llm.script.extend([Behaviour(status=503), Behaviour(), Behaviour(content="It went well!")])
    found = report(write(labelled(1), labelled(2)), fails=True)
    assert (found["judged"], sum(found["errors"].values()), found["figures"][0]["compared"]) == (1, 1, 1)


def test_a_rejected_key_stops_the_asking(write, llm):
    llm.usual = Behaviour(status=401)
    found = report(write(*map(labelled, range(5))), fails=True)
    assert (len(llm.requests), sum(found["errors"].values()), found["figures"]) == (1, 5, [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("not json", ":2: not a JSON object"),
        ("[]", ":2: not a JSON object"),
        ({"external_id": "2"}, ":2: turns: Field required"),
        (labelled(1), ":2: the external_id '1' is used twice"),
        (labelled(2, verdict="good"), ":2: criteria.0.verdict: Input should be 'pass' or 'fail'"),
        (labelled(2, metrics={"charm": "pass"}), ":2: metrics.charm: There is no such metric"),
        (labelled(2, resolved="maybe"), ":2: resolved"),
    ],
)
def test_a_bad_line_is_named_before_any_request(write, llm, row, message):
    with pytest.raises(CommandError, match=message):
        report(write(labelled(1), row))
    assert llm.requests == []


def test_a_missing_or_unlabelled_file_is_explained(write, tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        report(str(tmp_path / "absent.jsonl"))
    with pytest.raises(CommandError, match="--labels"):
        report(write(labelled(1) | {"labels": None}))
    with pytest.raises(CommandError, match="no call has the external_id '7'"):
        report(write(labelled(1)), "--labels", write({"external_id": "7", "resolved": True}, name="labels.jsonl"))
