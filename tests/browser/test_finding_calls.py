import zlib

import numpy as np
from playwright.sync_api import expect

from scoring.insights import embedder
from scoring.insights.questions import groups
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.html import url_of


def test_search_keeps_common_words_and_reads_any_script(page, workspace):
    cohort = add_cohort(workspace)
    said = {"full": "It is not available.", "free": "It is available, is it not?", "tokyo": "予約を確認しました。"}
    add_calls(workspace, *(a_call(name, text) for name, text in said.items()))
    settle()
    page.goto(url_of("cohort-calls", cohort))
    for words, calls in [('"not available"', ["full"]), ("予約", ["tokyo"]), ('not -"not available"', ["free"])]:
        page.get_by_label("Search transcripts").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator("a.row-link")).to_have_text(calls)


def test_two_filters_together_show_a_count(page, workspace):
    cohort = add_cohort(workspace)
    calls = [a_call(n, "Yes?" if n < 70 else "Hello", agent="night" if n % 10 else "day") for n in range(80)]
    add_calls(workspace, *calls)
    settle()
    page.goto(url_of("cohort-calls", cohort))
    page.locator("#filter-verdict").select_option("fail")
    expect(page.get_by_role("heading", name="70 calls")).to_be_visible()
    page.locator("#filter-agent").select_option("night")
    expect(page.get_by_role("heading", name="63 calls")).to_be_visible()


def test_one_request_is_one_top_question_and_a_greeting_is_none(page, workspace, monkeypatch):
    def embed(texts):
        """Sees no likeness between two different texts."""
        vectors = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=256) for text in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    monkeypatch.setattr(embedder, "load_embedder", lambda *_: embed)
    cohort = add_cohort(workspace)
    said = ["I need an appointment", "i need an appointment please", "Yo, I NEED AN APPOINTMENT!", "Yo"]
    turns = [[{"role": "agent", "text": "Hello, how can I help?"}, {"role": "caller", "text": text}] for text in said]
    add_calls(workspace, *(a_call(number, turns=each) for number, each in enumerate(turns)))
    settle()
    groups.group_some()
    page.goto(url_of("cohort-questions", cohort))
    expect(page.locator("table.questions tbody tr")).to_have_count(1)
    expect(page.locator("table.questions td.name")).to_have_text("I need an appointment")
    page.get_by_role("link", name="I need an appointment").click()
    expect(page.get_by_role("heading", name="3 calls")).to_be_visible()
