from random import Random
from types import SimpleNamespace

import pytest

from scoring.pipeline.judges import Answer
from scoring.pipeline.models import Priority
from scoring.pipeline.slots import FRESH_SECONDS, LINGERING_SECONDS, LONGEST_WAIT_SECONDS, Slots


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def works(count, priority=Priority.BACKFILL, flex=False):
    jobs = (SimpleNamespace(pk=object(), workspace_id=1, priority=priority) for _ in range(count))
    return [SimpleNamespace(job=job, llm=SimpleNamespace(flex=flex), answer=Answer()) for job in jobs]


def ids(some):
    return {work.job.pk for work in some}


@pytest.fixture
def clock():
    return Clock()


def test_a_free_slot_is_filled_at_once_and_by_a_live_call_first(clock):
    slots = Slots(8, clock)
    first, second, *_ = slots.add(works(8))
    assert slots.wanted == 0
    assert slots.end(first) == [] and slots.wanted == 2
    assert len(slots.add(works(2))) == 1
    live = works(1, Priority.LIVE)
    assert slots.add(live) == []
    assert slots.end(second) == live


def test_a_claim_that_has_waited_is_sent_only_after_a_check(clock):
    slots = Slots(2, clock)
    first, _, unwanted, wanted = batch = works(4)
    assert slots.add(batch) == batch[:2]
    clock.now += FRESH_SECONDS + 0.01
    assert slots.end(first) == []
    assert slots.keep_only(ids([wanted])) == [unwanted]
    assert slots.start() == [wanted]


def test_a_claim_is_given_back_after_a_long_wait(clock):
    slots = Slots(1, clock)
    slots.add(batch := works(2))
    clock.now += LONGEST_WAIT_SECONDS + 1
    assert slots.keep_only(ids(batch)) == batch[1:]


def test_after_a_failure_nothing_that_was_claimed_ahead_is_sent(clock):
    slots = Slots(2, clock)
    slots.add(batch := works(3))
    batch[0].answer.failure = "429"
    assert slots.end(batch[0]) == []
    assert slots.keep_only(ids(batch)) == batch[2:]
    assert slots.wanted == 1


def test_only_a_live_call_takes_the_slot_of_a_lingering_flex_request(clock):
    slots = Slots(2, clock)
    slots.add(works(2, flex=True))
    clock.now += LINGERING_SECONDS + 1
    live = works(3, Priority.LIVE)
    assert slots.add(works(1) + live) == live[:2]


@pytest.mark.parametrize("seed", range(5))
def test_each_claim_is_sent_or_given_back_once_within_the_limit(clock, seed):
    random, slots = Random(seed), Slots(8, clock)
    claimed, flying, done = [], [], []
    for _ in range(300):
        clock.now += random.expovariate(10)
        done += slots.keep_only(ids(work for work in slots.ahead if random.random() < 0.9))
        claimed += (batch := works(random.randint(0, max(slots.wanted, 0)), random.choice(list(Priority))))
        flying += slots.add(batch)
        if flying:
            done.append(flying.pop(random.randrange(len(flying))))
            flying += slots.end(done[-1])
        assert len(flying) <= 8
    assert sorted(map(id, done + flying + slots.ahead)) == sorted(map(id, claimed))
