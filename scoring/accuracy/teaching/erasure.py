"""Removing the lessons that rest only on calls that are being deleted. The rest goes with their results."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, OuterRef
from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Activity, Workspace
from scoring.accuracy.teaching.models import Lesson, LessonSource
from scoring.judge.text import counted
from scoring.results.signals import calls_deleting


@receiver(calls_deleting)
def erase_lessons(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    """From every version, so that no undo brings one back."""
    sources, by_cohort = LessonSource.objects.filter(lesson=OuterRef("pk")), defaultdict(list)
    going, staying = sources.filter(result__call__in=calls), sources.exclude(result__call__in=calls)
    for lesson in Lesson.objects.filter(Exists(going), ~Exists(staying), workspace=workspace).select_related("cohort"):
        by_cohort[lesson.cohort].append(lesson)
    for cohort, lessons in by_cohort.items():
        gone, was_taught = {(lesson.key, lesson.text) for lesson in lessons}, False
        for teaching in cohort.teachings.all():
            if (left := teaching.taught.without_lessons(gone)).lessons != teaching.taught.lessons:
                teaching.content, teaching.edits, was_taught = left.model_dump(mode="json"), teaching.edits + 1, True
                teaching.save(update_fields=["content", "edits"])
        Lesson.objects.filter(pk__in=[lesson.pk for lesson in lessons]).delete()
        if was_taught:
            action = f"Removed {counted(len(lessons), 'lesson')} of “{cohort}” that rested only on deleted calls"
            Activity.objects.create(workspace=workspace, actor="CallQA", action=action)
