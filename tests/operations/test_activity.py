from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle


def test_changes_to_rubrics_keys_members_and_overrides_are_logged_with_who_made_them(api, pages, workspace, teammate):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    workspace.activity_set.all().delete()
    api.patch(f"/qa/cohorts/{cohort.pk}", {"criteria": [says("help")]})
    api.patch(f"/qa/results/{result_of(cohort).pk}", {"override": "fail"})
    pages.post("/w/clinic/settings/api-keys/", {"name": "Export", "role": "viewer"})
    pages.post(f"/w/clinic/settings/members/{teammate.memberships.get().pk}/remove/")

    lines = list(workspace.activity_set.order_by("pk"))
    assert [line.actor.split()[0] for line in lines] == ["API", "API", "owner@example.com", "owner@example.com"]
    page = pages.get("/w/clinic/settings/activity/").text
    for line, words in zip(lines, ("rubric 2", "Marked call c1", "Export", "teammate@example.com"), strict=True):
        assert words in line.action and words in page
