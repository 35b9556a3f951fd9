from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from qaproject.common import turns
from qaproject.common.turns import TooManyAtOnce, Turns, release_database
from qaproject.local.process import wait_until
from qaproject.workspaces.api_views import WRITERS
from tests.clients import api_client
from tests.factories import a_call


@contextmanager
def lined_up(line, owner, count):
    """Requests that stay under way until the block ends. Yields those that have had their turn."""
    begun, done = [], Event()

    def request(number):
        with line.take(owner):
            begun.append(number)
            done.wait()

    with ThreadPoolExecutor(count) as threads:
        try:
            for number in range(count):
                threads.submit(request, number)
                assert wait_until(lambda number=number: line.in_line(owner) > number, 10)
            assert wait_until(lambda: len(begun) >= line.at_once, 10)
            yield begun
        finally:
            done.set()


def test_an_owners_requests_follow_in_order_and_hold_up_nobody_else():
    line = Turns(at_once=1)
    with lined_up(line, "busy", 4) as begun, line.take("quiet"), line.take("quiet"):
        assert begun == [0]
    assert begun == [0, 1, 2, 3] and line.in_line("busy") == 0


def test_a_request_that_waits_for_another_server_ends_its_turn():
    line = Turns(at_once=1)
    with line.take("busy"):
        release_database()
        with lined_up(line, "busy", 1) as begun:
            assert begun == [0]
    assert line.in_line("busy") == 0


def test_a_request_that_gives_up_leaves_the_line_as_it_was(monkeypatch):
    line = Turns(at_once=2)
    with lined_up(line, "busy", 3) as begun:
        monkeypatch.setattr(turns, "WAIT_SECONDS", 0)
        with pytest.raises(TooManyAtOnce), line.take("busy"):
            pass
        assert sorted(begun) == [0, 1]
    assert sorted(begun) == [0, 1, 2]


def test_a_workspace_with_too_many_senders_is_told_to_wait_and_can_still_read(
    api, workspace, other_workspace, monkeypatch
):
    monkeypatch.setattr(turns, "MOST_WAITING", 1)
    with lined_up(WRITERS, workspace.pk, 3):
        refused = api.post("/qa/calls", a_call())
        assert (refused.status_code, refused["Retry-After"]) == (429, "5")
        assert api.get("/qa/calls").status_code == 200
        assert api_client(other_workspace).post("/qa/calls", a_call()).status_code == 200
    assert api.post("/qa/calls", a_call()).data["created"] == 1
