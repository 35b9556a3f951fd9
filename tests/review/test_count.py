import pytest
from django.db import connection
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from scoring.models import Result
from scoring.review.lists import count
from scoring.review.lists.count import Length, length_of
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.html import url_of, words


@pytest.fixture
def cohort(workspace):
    """Of its 180 calls, 120 fail and 60 of those are the night agent's."""
    cohort = add_cohort(workspace)
    calls = [a_call(n, "Yes?" if n % 3 else "Hello", agent="night" if n % 2 else "day") for n in range(180)]
    add_calls(workspace, *calls)
    settle()
    return cohort


@pytest.fixture
def large(monkeypatch):
    """Makes that cohort a large one, of which half is sampled."""
    for name, value in {"ALWAYS_COUNTED": 100, "SAMPLE": 90, "LONGEST_COUNTED": 50, "TIME_LIMIT_MS": 5000}.items():
        monkeypatch.setattr(count, name, value)


def test_any_filters_together_show_a_count(pages, cohort):
    for query, heading in [({"verdict": "fail", "agent": "night"}, " 60 calls"), ({"q": "yes"}, " 120 calls")]:
        assert heading in words(pages.get(url_of("cohort-calls", cohort, **query)))


def test_a_long_list_in_a_large_cohort_is_estimated_and_says_so(pages, cohort, large):
    page = pages.get(url_of("cohort-calls", cohort, verdict="fail", reviewed="false"))
    assert page.context["length"].calls == pytest.approx(120, abs=85)
    assert f"About {page.context['length'].calls} calls" in words(page)


def test_a_short_list_in_a_large_cohort_is_counted(cohort, large):
    few = Result.objects.filter(cohort=cohort, call__external_id__in=range(20))
    assert length_of(few, cohort, at_least=5) == Length(20)


def test_a_count_that_takes_too_long_is_given_up_and_leaves_no_limit_behind(cohort, large, monkeypatch):
    monkeypatch.setattr(count, "TIME_LIMIT_MS", 20)
    slow = Result.objects.filter(RawSQL("pg_sleep(1)::text = ''", [], BooleanField()), cohort=cohort)
    assert length_of(slow, cohort, at_least=50) == Length(50, "At least")
    length_of(Result.objects.filter(cohort=cohort), cohort, at_least=50)
    with connection.cursor() as cursor:
        assert cursor.execute("SHOW statement_timeout").fetchone() == ("0",)
