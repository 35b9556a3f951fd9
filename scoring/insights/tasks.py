from cohorts.models import Cohort
from qaproject.celery import app, work_through
from scoring.insights import question_grouping, rollups, top_questions


@app.task
def fold_changes() -> None:
    work_through(rollups.fold_some)


@app.task
def group_questions() -> None:
    work_through(question_grouping.group_some)


@app.task
def name_question_groups() -> None:
    for cohort in Cohort.objects.filter(enabled=True).select_related("workspace__own_judge"):
        top_questions.name_groups(cohort)
