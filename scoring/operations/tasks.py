from qaproject.celery import app, work_through
from scoring.operations.retention import expiry


@app.task
def apply_retention() -> None:
    work_through(expiry.expire_some)
