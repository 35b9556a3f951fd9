from qaproject.celery import app, work_through
from scoring.intake.uploads import worker


@app.task
def run_imports() -> None:
    work_through(worker.work_on_next)
