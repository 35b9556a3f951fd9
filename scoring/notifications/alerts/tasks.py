from qaproject.celery import app, work_through
from scoring.notifications.alerts import cleanup, incidents


@app.task
def evaluate_alerts() -> None:
    work_through(cleanup.discard_one_of_a_deleted_cohort)
    work_through(cleanup.follow_one_departure)
    work_through(incidents.check_all)
