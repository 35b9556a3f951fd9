from qaproject.celery import app, work_through
from scoring.notifications.deliveries import dispatch, outbox


@app.task
def send_deliveries() -> None:
    work_through(outbox.tidy_some)
    work_through(dispatch.send_due)
