from qaproject.celery import app
from qaproject.workspaces import notices


@app.task
def mail_notices() -> None:
    notices.mail_unsent()
