import json
from io import BytesIO

import pytest
from jsonschema import Draft202012Validator

from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle


@pytest.mark.parametrize(
    ("query", "errors"),
    [
        ("agnet=a", {"agnet": ["There is no such parameter. Did you mean `agent`?"]}),
        ("agent=a&agent=b", {"agent": ["Give this parameter only once."]}),
    ],
)
def test_a_parameter_that_would_be_ignored_is_refused(api, query, errors):
    reply = api.get(f"/qa/calls?{query}")
    assert (reply.status_code, reply.json()) == (400, errors)


def test_parameters_belong_to_a_method_and_a_refused_write_does_nothing(api):
    assert api.post("/qa/calls?agent=a", a_call()).json() == {
        "agent": ["There is no such parameter. This endpoint takes source."]
    }
    assert api.get("/qa/calls?agent=desk&page_size=5").json()["results"] == []
    assert api.get("/qa/metrics?format=csv").json() == {
        "format": ["There is no such parameter. This endpoint takes none."]
    }


def test_answers_fit_the_schema(api, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello"), {"name": "Greets the caller"}])
    (call,) = add_calls(workspace, a_call())
    settle()
    schema = api.get("/qa/schema").json()
    ids = {"cohort_id": cohort.pk, "call_id": call.pk, "result_id": result_of(cohort).pk}
    assert api.get(f"/qa/cohorts/{cohort.pk}").json()["criteria"][1]["rule"] is None
    parts = ("", "/overview", "/results")
    for path in ("calls", "calls/{call_id}", "results/{result_id}", *(f"cohorts/{{cohort_id}}{x}" for x in parts)):
        answer = schema["paths"][f"/qa/{path}"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        validator = Draft202012Validator({**answer, "components": schema["components"]})
        validator.validate(api.get("/qa/" + path.format(**ids)).json())


def test_a_body_that_is_sent_in_chunks_is_read_up_to_the_limit(api, workspace, settings):
    cohort = add_cohort(workspace)

    def patch(changes):
        sent = {"wsgi.input": BytesIO(json.dumps(changes).encode()), "content_type": "application/json"}
        return api.generic("PATCH", f"/qa/cohorts/{cohort.pk}", HTTP_TRANSFER_ENCODING="chunked", **sent)

    assert patch({"pass_threshold": 90}).json()["pass_threshold"] == 90
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert patch({"name": "x" * 200}).status_code == 413


def test_the_reference_says_which_key_an_operation_needs(api):
    operations = api.get("/qa/schema").json()["paths"]["/qa/calls"]
    assert operations["get"]["description"] == "Open to any key."
    assert operations["post"]["description"] == "Open to an admin key."
