from datetime import UTC, datetime

import pytest
from django.utils import timezone


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Starts on 10 March 2031. Call it with a month, day and hour to move."""

    def move(*moment):
        monkeypatch.setattr(timezone, "now", lambda: datetime(2031, *moment, tzinfo=UTC))

    move(3, 10)
    return move
