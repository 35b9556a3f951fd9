from cohorts.models import Cohort
from qaproject.celery import app, work_through
from scoring.insights.fixes import actions as fixes
from scoring.insights.questions import groups, top
from scoring.insights.themes import assignment, review


@app.task
def group_questions() -> None:
    work_through(groups.group_some)


@app.task
def group_failures() -> None:
    work_through(assignment.assign_some)


@app.task
def review_themes() -> None:
    work_through(review.review_all)


@app.task
def suggest_fixes() -> None:
    work_through(fixes.suggest_next)


@app.task
def name_question_groups() -> None:
    for cohort in Cohort.objects.filter(enabled=True).select_related("workspace__own_judge"):
        top.name_groups(cohort)
