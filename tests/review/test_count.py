import pytest
from django.db import connection
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from scoring.models import Result
from scoring.review.lists import listing
from scoring.review.lists.listing import Length, ResultList
from scoring.review.lists.query import ResultQuery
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
    limits = {"ALWAYS_COUNTED": 100, "SAMPLE": 90, "LONGEST_COUNTED": 50, "FEW_MATCHES": 10, "COUNTING_MS": 5000}
    for name, value in limits.items():
        monkeypatch.setattr(listing, name, value)


def test_any_filters_together_show_a_count(pages, cohort):
    for query, heading in [({"verdict": "fail", "agent": "night"}, " 60 calls"), ({"q": "yes"}, " 120 calls")]:
        assert heading in words(pages.get(url_of("cohort-calls", cohort, **query)))


def test_a_long_list_in_a_large_cohort_is_estimated_and_says_so(pages, cohort, large):
    page = pages.get(url_of("cohort-calls", cohort, verdict="fail", reviewed="false"))
    assert page.context["length"].calls == pytest.approx(120, abs=85)
    assert f"About {page.context['length'].calls} calls" in words(page)


def listed(cohort, **filters):
    query = ResultQuery(filters)
    assert query.is_valid()
    return ResultList(query, cohort)


def test_a_short_list_in_a_large_cohort_is_counted(cohort, large):
    assert listed(cohort, verdict="pass", agent="night").length(at_least=5) == Length(30)


def test_a_sample_that_stops_early_still_gives_the_length(cohort, large, monkeypatch):
    monkeypatch.setattr(listing, "FOR_TWO_FIGURES", 40)
    for filters in ({"reviewed": "false"}, {"criterion_verdict": "fail"}, {"q": "-zanzibar"}):
        length = listed(cohort, **filters).length(at_least=50)
        assert length == (pytest.approx(180, abs=170), "About") and length.calls >= 90


def test_filters_that_are_rare_only_together_are_sorted_and_not_walked(cohort, large):
    assert not listed(cohort, agent="night").order.few
    assert not listed(cohort, agent="night", verdict="fail").order.few
    assert listed(cohort, agent="night", verdict="fail", q="hello -yes", reviewed="true").order.few


def test_a_count_that_takes_too_long_is_given_up_and_leaves_no_limit_behind(cohort, large, monkeypatch):
    monkeypatch.setattr(listing, "COUNTING_MS", 20)
    slow = listed(cohort, reviewed="true")
    slow.results = Result.objects.filter(RawSQL("pg_sleep(1)::text = ''", [], BooleanField()), cohort=cohort)
    assert slow.length(at_least=50) == Length(50, "At least")
    listed(cohort, reviewed="true").length(at_least=50)
    with connection.cursor() as cursor:
        assert cursor.execute("SHOW statement_timeout").fetchone() == ("0",)


@pytest.mark.parametrize("sort", ["", "lowest"])
def test_a_sorted_list_has_one_length_on_every_page(pages, cohort, sort):
    filters = {"verdict": "fail", "agent": "night", "sort": sort}
    first = pages.get(url_of("cohort-calls", cohort, **filters)).context
    second = pages.get(url_of("cohort-calls", cohort, after=first["page"].next, **filters)).context
    assert (len(first["rows"]), len(second["rows"])) == (50, 10)
    assert first["length"] == second["length"] == Length(60)
