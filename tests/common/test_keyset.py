from dataclasses import replace

import pytest
from django.http import QueryDict

from qaproject.common import keyset
from scoring.models import Result
from scoring.review.lists.query import ORDERS
from tests.factories import a_call, add_calls, add_cohort, settle

SCORES = [50, None, 0, 100, 50, None, 33.3, 50, None, None, 100]


@pytest.fixture
def results(workspace, monkeypatch):
    monkeypatch.setattr(keyset, "PAGE_SIZE", 3)
    monkeypatch.setattr(keyset, "ROWS_ABOVE", 1)
    add_cohort(workspace)
    add_calls(workspace, *(a_call(n, started_at=f"2026-03-0{1 + n % 3}T10:00:00.5Z") for n in range(len(SCORES))))
    settle()
    for result, score in zip(Result.objects.order_by("pk"), SCORES, strict=True):
        Result.objects.filter(pk=result.pk).update(weighted_score=score)
    return Result.objects.all()


def asked(**cursors):
    query = QueryDict(mutable=True)
    query.update(cursors)
    return query


def in_order(results, order):
    rising = sorted(results, key=lambda each: (getattr(each, order.column) or 0, each.pk), reverse=order.descending)
    return sorted(rising, key=lambda each: getattr(each, order.column) is None)


def test_every_order_pages_both_ways_through_ties_and_missing_values(results):
    for order in (*ORDERS.values(), replace(ORDERS["highest"], few=True)):
        pages = [order.page(results, asked())]
        while pages[-1].next:
            pages.append(order.page(results, asked(after=pages[-1].next)))
        assert [row for page in pages for row in page.rows] == in_order(results, order)
        back = [order.page(results, asked(before=page.previous)) for page in pages[1:]]
        assert back == pages[:-1]
        assert [row for batch in order.batches(results, 4) for row in batch] == in_order(results, order)


def test_the_page_around_a_row_holds_it(results):
    order = ORDERS["highest"]
    for row in results:
        assert row in order.page(results, asked(around=order.cursor(row))).rows
