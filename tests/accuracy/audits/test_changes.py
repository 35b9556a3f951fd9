from django.urls import reverse

from qaproject.workspaces.models import Activity, Workspace
from scoring.accuracy.audits.accuracy import accuracy
from scoring.accuracy.audits.labels import Labels
from scoring.models import Result
from scoring.pipeline import rescores
from scoring.results.periods import ALL_HISTORY
from tests.factories import a_call, add_calls, change_cohort, says, settle


def rescored(cohort):
    rescores.rescore(cohort=cohort, period=ALL_HISTORY, actor="Test")
    settle()
    return accuracy(Labels(cohort))


def test_moving_the_threshold_keeps_every_label_and_the_audited_rate(labelled):
    found = accuracy(Labels(change_cohort(labelled, pass_threshold=0)))
    assert (found.labels, found.judged_pass_rate, found.audited_pass_rate.estimate) == (30, 100, 80)
    assert (found.overall.misses, found.overall.false_alarms) == (6, 0)


def test_new_calls_move_the_estimate_and_reopen_the_interval(pages, workspace, labelled):
    add_calls(workspace, *(a_call(f"new-{n}", "Bye") for n in range(30)))
    settle()
    found = accuracy(Labels(labelled))
    assert (found.judged_pass_rate, found.calls_since_labels) == (30, 50)
    assert found.audited_pass_rate.low == 40 < found.audited_pass_rate.estimate < 65 < found.audited_pass_rate.high
    assert "50% of the calls came after" in pages.get(reverse("audit", args=[workspace.slug, labelled.pk])).text


def test_a_new_weight_keeps_the_labels(labelled):
    found = accuracy(Labels(change_cohort(labelled, criteria=[says("hello", weight=3)])))
    assert (found.labels, found.lapsed_labels, found.criteria[0].labels) == (30, 0, 30)


def test_a_new_criterion_lapses_the_whole_call_labels_until_an_admin_keeps_them(pages, workspace, labelled):
    cohort = change_cohort(labelled, criteria=[says("hello"), says("help")])
    found = accuracy(Labels(cohort))
    assert (found.labels, found.lapsed_labels, found.audited_pass_rate) == (0, 30, None)
    assert [each.labels for each in found.criteria] == [30, 0]
    page = pages.get(reverse("audit", args=[workspace.slug, cohort.pk])).text
    assert "30 labels from rubric 1" in page and "Added since: help." in page

    pages.post(reverse("audit-keep", args=[workspace.slug, cohort.pk]))
    found = accuracy(Labels(cohort))
    assert (found.labels, found.labels_on_earlier_verdicts, found.audited_pass_rate.estimate) == (30, 30, 80)
    assert Activity.objects.filter(action="Kept 30 audit labels for rubric 2 of “Bookings”").exists()
    assert rescored(cohort).overall.labels == 30


def test_a_reworded_criterion_lapses_its_own_labels(labelled):
    cohort = change_cohort(labelled, criteria=[says("hello", description="Greets by name.")])
    assert Labels(cohort).changes[1].reworded == ["hello"] and rescored(cohort).criteria[0].labels == 0


def test_a_new_model_keeps_the_labels_and_earns_its_own_kappa(labelled, llm):
    cohort = change_cohort(labelled, step_review_enabled=True)
    cohort.workspace = Workspace.objects.get(pk=cohort.workspace_id)
    found = accuracy(Labels(cohort))
    assert (found.labels, found.labels_on_earlier_verdicts, found.kappa) == (30, 30, None)
    assert found.criteria[0].labels == 30, "a rule's verdict does not depend on the model"
    assert rescored(cohort).kappa == 0.55 and Result.objects.filter(judge="llm").count() == 30
