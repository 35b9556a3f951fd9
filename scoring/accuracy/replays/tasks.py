from qaproject.celery import app, work_through
from scoring.accuracy.replays import work


@app.task
def run_replays() -> None:
    work.forget_old_drafts()
    work_through(work.replay_some)
