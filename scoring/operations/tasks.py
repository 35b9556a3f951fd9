from qaproject.celery import app, work_through
from scoring.operations.retention import expiry
from scoring.operations.workspaces import deletion
from scoring.results import sync


@app.task
def apply_retention() -> None:
    work_through(expiry.expire_some)
    work_through(sync.forget_some_deletions)


@app.task
def purge_workspaces() -> None:
    work_through(deletion.purge_some)
