"""A value that no key opens fails only what needs it."""

import pytest
from cryptography.fernet import Fernet

from cohorts.calls.models import Call
from qaproject.common.encryption import CannotDecrypt
from scoring.pipeline.models import WorkspaceJudge
from tests.factories import a_call, add_calls, add_cohort, result_of, settle

LINK = "https://example.com/one.wav"


def lose_the_key(settings):
    lost, settings.ENCRYPTION_KEYS = settings.ENCRYPTION_KEYS, [Fernet.generate_key().decode()]
    return lost


def test_an_unreadable_judge_key_stops_only_its_workspace(workspace, other_workspace, llm, settings, pages):
    WorkspaceJudge.objects.create(workspace=workspace, provider="compatible", base_url=llm.url, model="m", api_key="k")
    lose_the_key(settings)
    ours, theirs = (add_cohort(each, criteria=[{"name": "Polite"}]) for each in (workspace, other_workspace))
    for each in (workspace, other_workspace):
        add_calls(each, a_call())
    settle()
    assert (result_of(ours).status, result_of(theirs).status, len(llm.requests)) == ("provisional", "scored", 1)
    assert "cannot be decrypted" in result_of(ours).error
    assert "cannot be decrypted" in pages.get(f"/w/{workspace.slug}/settings/judge/").text
    with pytest.raises(CannotDecrypt):
        f"Bearer {WorkspaceJudge.objects.get().api_key}"


def test_a_call_with_an_unreadable_link_is_scored_and_keeps_the_link(workspace, settings, api):
    cohort = add_cohort(workspace)
    (call,) = add_calls(workspace, a_call(recording_url=LINK))
    lost = lose_the_key(settings)
    add_calls(workspace, a_call(agent_version="2"))
    Call.objects.get().save()
    settle()
    assert result_of(cohort).status == "scored"
    assert api.get(f"/qa/calls/{call.pk}").json()["recording_url"] is None
    settings.ENCRYPTION_KEYS += lost
    assert Call.objects.get().recording_url == LINK
