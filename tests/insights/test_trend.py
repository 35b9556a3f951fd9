from datetime import date

from scoring.insights.overview.figures import Day
from scoring.insights.overview.trend import Mark, _judge_marks, steadied


def line(*days, marked=()):
    trend = [
        Day(date=date(2026, 3, day), calls=calls, average_score=score, resolution_rate=None, judge_versions=[])
        for day, calls, score in days
    ]
    return steadied(trend, "average_score", [Mark(date(2026, 3, day), "", "") for day in marked])


def test_a_day_of_few_calls_barely_moves_the_line_and_a_busy_day_is_its_own():
    assert line((1, 99, 90), (2, 2, 0), (3, 99, 90), (4, 30, 20)) == [90, 89.1, 90, 20]


def test_the_line_does_not_blur_a_release_or_rest_on_a_handful_of_calls():
    assert line((1, 8, 40), (2, 8, 60), (3, 8, 90), (4, 8, 100), marked=[3]) == [50, 50, 95, 95]
    assert line((1, 50, 80), (2, 50, None), (20, 3, 10)) == [80, None, None]


def test_one_old_call_judged_again_does_not_mark_the_start_of_a_new_judge():
    trend = [
        Day(date=date(2026, 3, day), calls=9, average_score=80, resolution_rate=None, judge_versions=list(judges))
        for day, judges in enumerate(["a", "ab", "a", "ab", "b", "c"], start=1)
    ]
    assert [mark.day.day for mark in _judge_marks(trend)] == [4, 6]
