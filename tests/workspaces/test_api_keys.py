from django.utils import timezone

from qaproject.workspaces.models import ApiKey, Role
from tests.clients import api_client
from tests.factories import a_call, add_calls, add_cohort, result_of, settle


def test_a_revoked_key_or_a_browser_session_is_a_401(api, pages):
    ApiKey.objects.update(revoked_at=timezone.now())
    assert api.get("/qa/cohorts").status_code == pages.get("/qa/cohorts").status_code == 401


def test_each_role_may_do_its_part(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    sheet = f"/qa/results/{result_of(cohort).pk}"
    for role, expected in ((Role.VIEWER, [200, 403, 403]), (Role.REVIEWER, [200, 200, 403]), (Role.ADMIN, [200] * 3)):
        api = api_client(workspace, role)
        replies = api.get(sheet), api.patch(sheet, {"override": "fail"}), api.post("/qa/calls", a_call())
        assert [reply.status_code for reply in replies] == expected


def test_a_key_past_its_request_limit_is_told_when_to_return(api, workspace, settings):
    settings.API_REQUESTS_PER_MINUTE = 2
    replies = [api.get("/qa/cohorts") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 0 < int(replies[-1]["Retry-After"]) <= 60
    assert api_client(workspace).get("/qa/cohorts").status_code == 200


def test_the_ingest_limit_counts_calls_and_stores_none_of_a_refused_batch(api, settings):
    settings.INGEST_CALLS_PER_MINUTE = 5
    assert api.post("/qa/calls", [a_call(index) for index in range(4)]).status_code == 200
    refused = api.post("/qa/calls", [a_call(index) for index in range(4, 8)])
    assert refused.status_code == 429 and "Retry-After" in refused
    assert len(api.get("/qa/calls").json()["results"]) == 4
