from qaproject.celery import app, work_through
from scoring.notifications.alerts import incidents


@app.task
def evaluate_alerts() -> None:
    work_through(incidents.check_all)
