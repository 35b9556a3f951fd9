from qaproject.celery import app, work_through
from scoring.connections import inbox, polling


@app.task
def read_inbox() -> None:
    inbox.drop_old()
    work_through(inbox.read_next)


@app.task
def poll_connections() -> None:
    work_through(polling.poll_next)
