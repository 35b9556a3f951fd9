from qaproject.celery import app, work_through
from scoring.uploads import working


@app.task
def run_imports() -> None:
    work_through(working.work_on_next)
