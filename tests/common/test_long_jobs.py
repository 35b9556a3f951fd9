from qaproject import celery


def test_a_long_job_gives_up_its_thread_and_queues_again(monkeypatch):
    woken, left = [], [3, 2, 1]
    monkeypatch.setattr(celery, "TURN_SECONDS", 0)
    monkeypatch.setattr(celery, "wake", woken.append)

    def step():
        left.pop()
        return bool(left)

    @celery.app.task(name="long job", shared=False)
    def long_job():
        celery.work_through(step)

    long_job.apply(throw=True)
    assert (left, woken) == ([3, 2], ["long job"])


def test_a_wake_up_during_the_last_step_is_not_lost():
    runs = []

    def step():
        runs.append(len(runs))
        if len(runs) == 1:
            celery.work_through(step)
        return False

    celery.work_through(step)
    assert runs == [0, 1]
