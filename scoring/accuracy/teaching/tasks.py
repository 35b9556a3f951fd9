from qaproject.celery import app, work_through
from scoring.accuracy.teaching import encodings, runs


@app.task
def teach_judges() -> None:
    work_through(runs.teach_some)


@app.task
def prepare_calls() -> None:
    work_through(encodings.prepare_some)
