from qaproject.celery import app, work_through
from scoring.insights.reports import links, making, schedules


@app.task
def make_reports() -> None:
    schedules.start_due()
    work_through(making.make_next)


@app.task
def mail_reports() -> None:
    work_through(links.mail_next)
