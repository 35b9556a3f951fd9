import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.calls.models import Call
from cohorts.calls.search_terms import form_terms, phrase_terms, spaced, terms_of, words_in
from scoring.results import search
from tests.factories import a_call, add_calls

SAID = {
    "full": ["That slot is not available.", "No, thanks."],
    "free": ["That slot is available, is it not?", "I can't say. Thanks, no."],
    "split": ["It is not", "available today. We cancelled it."],
    "pairs": ["I want to. You have to cancel the walk-in for $4.50 (100%)."],
    "french": ["Je voudrais réserver à l\u2019Hôtel du Nord."],
    "german": ["Die STRASSE ist gesperrt."],
    "russian": ["Я хочу отменить заказ."],
    "japanese": ["明日の予約を確認したいです。"],
    "chinese": ["我想取消订单，谢谢。"],  # noqa: RUF001
    "korean": ["예약을 취소하고 싶어요"],
    "thai": ["ฉันต้องการยกเลิกการจอง"],
    "hindi": ["मुझे बुकिंग रद्द करनी है"],
    "arabic": ["أُرِيدُ إلغاء الحجز"],
}
EXPECTED = {
    '"not available"': {"full"},
    "“Not  Available”": {"full"},
    '"not available': {"full"},
    "not available": {"full", "free", "split"},
    "no": {"full", "free"},
    '"no thanks"': {"full"},
    'available -"not available"': {"free", "split"},
    "available -no": {"split"},
    '"to cancel" or "is it not"': {"pairs", "free"},
    '"want to cancel"': set(),
    "cancel": {"split", "pairs"},
    "cancelling": {"split", "pairs"},
    '"cancel"': {"pairs"},
    '"cancelled"': {"split"},
    '"can"': set(),
    "cant": {"free"},
    "walk-in 4.50": {"pairs"},
    "hotel reserver": {"french"},
    "straße": {"german"},
    "ОТМЕНИТЬ": {"russian"},
    "予約": {"japanese"},
    "予約を確認": {"japanese"},
    "約予": set(),
    "取消": {"chinese"},
    "예약": {"korean"},
    "ยกเลิก": {"thai"},
    "बुकिंग": {"hindi"},
    "बुक": set(),
    "اريد": {"arabic"},
    "or": set(),
    '% _ \\ | "" -': set(),
    "german": {"german"},
}


def found(workspace, text):
    calls = Call.objects.filter(search.CallSearch(workspace.pk, text).condition(), workspace=workspace)
    return set(calls.values_list("external_id", flat=True))


def saying(name, texts):
    return a_call(name, turns=[{"role": "agent", "text": text} for text in texts])


@pytest.mark.parametrize("common_from", [0, 25], ids=["walking", "by index"])
def test_search_finds_exactly_the_calls_that_say_it(workspace, other_workspace, monkeypatch, common_from):
    monkeypatch.setattr(search, "COMMON_FROM", common_from)
    for each in (workspace, other_workspace):
        add_calls(each, *(saying(name, texts) for name, texts in SAID.items()))
    assert {text: found(workspace, text) for text in EXPECTED} == EXPECTED


def test_the_end_of_a_very_long_call_is_searched(workspace):
    filler = " ".join(map(str, range(45_000)))
    add_calls(workspace, saying("long", [filler, "x" * 5000, "It is not in Zanzibar."]))
    assert len(filler) > 250_000
    assert found(workspace, '"not in zanzibar"') == found(workspace, "x" * 5000) == {"long"}


def test_search_follows_a_call_that_is_sent_again(workspace):
    add_calls(workspace, saying("c", ["Hello there."]))
    add_calls(workspace, saying("c", ["Hello there.", "Goodbye."]))
    assert found(workspace, "goodbye") == {"c"}


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])), st.data())
def test_any_stretch_of_a_text_is_found_in_it(text, data):
    words = words_in([text])
    first = data.draw(st.integers(0, len(words)))
    phrase = words[first : first + data.draw(st.integers(1, 4))]
    terms = set(terms_of(words))
    assert not phrase or (set(phrase_terms(phrase)) <= terms and spaced(phrase) in spaced(words))
    assert all(terms.intersection(form_terms(word)) for word in phrase)
