from qaproject.celery import app, work_through
from scoring.results import deletion, rollups


@app.task
def purge_cohorts() -> None:
    work_through(deletion.purge_some)


@app.task
def fold_changes() -> None:
    work_through(rollups.fold_some)
