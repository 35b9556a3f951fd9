from django.contrib.sessions.backends.db import SessionStore

from qaproject.celery import app
from qaproject.common import rate_limits, submissions


@app.task
def forget_submissions() -> None:
    submissions.forget_old()


@app.task
def forget_expired() -> None:
    SessionStore.clear_expired()
    rate_limits.forget_ended()
