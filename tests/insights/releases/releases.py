from datetime import UTC, datetime, timedelta

from tests.factories import a_call

MARCH = datetime(2026, 3, 2, 9, tzinfo=UTC)


def release(version, calls, failing_of_10, *, day=0, agent="desk", good="Hello", bad="Bye"):
    return [
        a_call(
            f"{agent}-{version}-{day}-{n}",
            bad if n % 10 < failing_of_10 else good,
            agent=agent,
            agent_version=version,
            started_at=(MARCH + timedelta(days=day, minutes=n)).isoformat(),
        )
        for n in range(calls)
    ]
