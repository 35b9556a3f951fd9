from qaproject.celery import app, work_through
from qaproject.workspaces import notices


@app.task
def mail_notices() -> None:
    work_through(notices.mail_unsent)
