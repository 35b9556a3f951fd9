from qaproject.celery import app, work_through
from scoring.operations.retention import expiry
from scoring.operations.workspaces import deletion


@app.task
def apply_retention() -> None:
    work_through(expiry.expire_some)


@app.task
def purge_workspaces() -> None:
    work_through(deletion.purge_some)
