from qaproject.celery import app, work_through
from scoring.intake.connections import inbox, polls


@app.task
def read_inbox() -> None:
    inbox.drop_old()
    work_through(inbox.read_next)


@app.task
def poll_connections() -> None:
    work_through(polls.poll_next)
