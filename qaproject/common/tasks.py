from qaproject.celery import app
from qaproject.common import submissions


@app.task
def forget_submissions() -> None:
    submissions.forget_old()
