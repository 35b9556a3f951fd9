from collections import Counter
from random import Random

import numpy as np
import pytest

from cohorts.rubric import CriterionSpec, Rubric
from scoring.judge.evidence import Evidence
from scoring.judge.offline.cuts import chances
from scoring.judge.offline.learned import EncodedCall
from scoring.judge.offline.learner import Learner, Marked
from scoring.judge.offline.next_turn import next_turn
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.offline.outlook import has_levelled, outlook
from scoring.judge.offline.taught_criteria import decide_taught, learn
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.taught import Learning, Taught, TaughtCriterion
from scoring.pipeline.judges import sentence_model
from tests.judge.calls import agent, call, caller, rubric, tool
from tests.judge.taught_calls import TIP_TURN, TIPS, WORDING, turns

NEW_TIP = "You will find parking spaces beside the clinic."


def encoded(*said):
    return EncodedCall(Evidence(call(*said)), sentence_model)


def teach(wording, *verdicts):
    """Each verdict is a call's turns, the verdict and the turns that show it. Gives a judge of further calls."""
    criterion, calls = CriterionSpec(name=wording), [(encoded(*said), *rest) for said, *rest in verdicts]
    marked = {Marked(each.features, *rest): each.evidence for each, *rest in calls}
    learned = learn(Learner(criterion, list(marked), sentence_model()), marked)
    return learned and (lambda *said: decide_taught(criterion, learned, encoded(*said)))


def verdicts(shown, absent, count=8, named=(TIP_TURN,)):
    return [(turns(n, tip=True), shown, named) for n in range(count)] + [
        (turns(n, tip=False), absent, ()) for n in range(100, 100 + count)
    ]


def with_new_tip():
    return [*turns(50, tip=False)[:2], agent(f"Of course. {NEW_TIP}"), caller("Thanks, bye.")]


@pytest.mark.parametrize(
    ("wording", "shown", "absent"),
    [
        (WORDING, "pass", "fail"),
        ("The agent never talks about parking", "fail", "pass"),
        ("Keeps to the subject", "fail", "pass"),
    ],
)
def test_it_learns_which_verdict_a_turn_shows_and_finds_it_in_other_words(wording, shown, absent):
    decide = teach(wording, *verdicts(shown, absent))

    found = decide(*with_new_tip())
    assert (found.verdict, found.turns) == (shown, (2,))
    assert NEW_TIP.rstrip(".") in found.reason
    without = Counter(decide(*turns(n, tip=False)).verdict for n in range(40, 70))
    assert without[absent] >= 24 and not without[shown]


def test_it_learns_from_verdicts_that_name_no_turn():
    decide = teach(WORDING, *verdicts("pass", "fail", count=10, named=()))

    assert decide(*turns(53, tip=True)).turns == (TIP_TURN,)
    assert decide(*turns(51, tip=False)).verdict == "fail"


def test_it_listens_to_the_speaker_that_people_point_at():
    def swapped(said):
        return [(caller if each["role"] == "agent" else agent)(each["text"]) for each in said]

    decide = teach("Parking comes up", *[(swapped(said), *rest) for said, *rest in verdicts("pass", "fail")])

    assert decide(*swapped(with_new_tip())).verdict == "pass"
    assert decide(*with_new_tip()).verdict != "pass"


def test_a_tool_can_show_it():
    def using(name, number):
        return [*turns(number, tip=False)[:2], agent("", tool(name, {"ok": True})), agent("Done.")]

    decide = teach(
        "Leaves a trail",
        *[(using("add_crm_note", n), "pass", (2,)) for n in range(5)],
        *[(using("get_weather", n), "fail", ()) for n in range(5, 10)],
    )

    assert [decide(*using(name, 20)).verdict for name in ("add_crm_note", "get_weather")] == ["pass", "fail"]


def asking(number, *, tip):
    said = turns(number, tip=tip)
    said[3] = caller(["Where do I put my car?", "Where can I park?", "Is there somewhere to park?"][number % 3])
    return said


def test_a_condition_is_learned_from_calls_marked_not_applicable():
    decide = teach(
        "If the caller asks about parking, the agent explains it",
        *[(asking(n, tip=True), "pass", (TIP_TURN,)) for n in range(8)],
        *[(asking(n, tip=False), "fail", (3,)) for n in range(10, 18)],
        *[(turns(n, tip=False), "not_applicable", ()) for n in range(20, 28)],
    )

    said = [asking(31, tip=True), asking(32, tip=False), turns(33, tip=False)]
    assert [decide(*each).verdict for each in said] == ["pass", "fail", "not_applicable"]


def test_a_few_failures_do_not_make_every_call_fail_a_condition():
    decide = teach("If the caller asks about parking, the agent explains it", *verdicts("pass", "fail", count=6))

    assert decide(*turns(51, tip=False)).verdict == "unsure"


BOOKING = ["I'd like to book an appointment.", "Can I make an appointment for Friday?", "I need to schedule a visit."]
NAME = ["May I have your name?", "What is your full name, please?", "Who am I speaking with?"]
PHONE = ["What is the best phone number for you?", "Can I have your phone number?", "Which number can we reach you on?"]


def answering(number, request, *replies):
    greeting, _, *rest = turns(number, tip=False)
    return [greeting, caller(request), *(turn for each in replies for turn in (agent(each), caller("Sure."))), *rest]


@pytest.mark.parametrize(
    ("wording", "requests", "elsewhere"),
    [
        ("If the caller wants to book, the agent asks for the caller's name", BOOKING, "not_applicable"),
        (
            "The agent asks for a name if the caller is a new patient",
            ["I am new.", "I am a new patient."],
            "unsure",
        ),
    ],
)
def test_teaching_on_calls_that_meet_a_condition_fails_no_call_that_does_not(wording, requests, elsewhere):
    decide = teach(
        wording,
        *[(answering(n, requests[n % len(requests)], NAME[n % 3]), "pass", (2,)) for n in range(10)],
        *[(answering(n, requests[n % len(requests)]), "fail", ()) for n in range(10, 20)],
    )

    said = [(requests[0], NAME[0]), (requests[1],), ("Sorry, wrong number.",)]
    assert [decide(*answering(33, *each)).verdict for each in said] == ["pass", "fail", elsewhere]


@pytest.mark.parametrize(
    ("wording", "second"),
    [
        ("The agent asks for the caller's name and phone number", PHONE),
        ("The agent asks for the caller's name and explains where to park", TIPS),
    ],
)
def test_one_of_two_things_that_a_taught_criterion_asks_for_earns_no_pass(wording, second):
    decide = teach(
        wording,
        *[(answering(n, BOOKING[0], NAME[n % 3], second[n % len(second)]), "pass", (2, 4)) for n in range(10)],
        *[(answering(n, BOOKING[0]), "fail", ()) for n in range(10, 20)],
    )

    for each in second:
        assert decide(*answering(30, BOOKING[0], NAME[0], each)).verdict == "pass"
        assert decide(*answering(30, BOOKING[0], each)).verdict != "pass"
    assert decide(*answering(30, BOOKING[0], NAME[0])).verdict != "pass"


def test_answers_about_turns_fail_a_known_condition_where_it_holds_and_the_outlook_promises_no_more():
    wording = "If the caller wants to book, the agent explains where to park"
    given = [(answering(n, BOOKING[0], TIPS[n]), "pass", (2,), False) for n in range(8)]
    given += [(answering(n, BOOKING[0]), "pass", (2,), True) for n in range(10, 18)]
    new = [(BOOKING[1], TIPS[0]), (BOOKING[1],), ("Sorry, wrong number.",)]
    decide = teach(wording, *given)

    assert [decide(*answering(33, *each)).verdict for each in new] == ["pass", "fail", "not_applicable"]
    marked = [Marked(encoded(*said).features, *rest) for said, *rest in given]
    expected = outlook(Learner(CriterionSpec(name=wording), marked, sentence_model()), [])
    assert expected.decides_at_least and expected.decided <= 0.5


def test_nothing_is_learned_from_too_few_verdicts_or_from_one_kind():
    assert teach(WORDING, *verdicts("pass", "fail", count=2)) is None
    assert teach(WORDING, *verdicts("pass", "fail")[:8]) is None


def test_nothing_is_learned_from_verdicts_that_the_words_do_not_explain():
    alike = [(turns(n // 2, tip=False), *(("pass", (2,)) if n % 2 else ("fail", ()))) for n in range(20)]

    assert teach(WORDING, *alike) is None


def test_a_call_in_another_language_stays_unsure():
    decide = teach(WORDING, *verdicts("pass", "fail"))
    spanish = "Buenos días, gracias por llamar, puede dejar su coche en el aparcamiento detrás del edificio principal."

    assert decide(agent(spanish), caller("Muchas gracias, hasta luego.")).verdict == "unsure"


def test_words_that_a_failed_tool_belies_earn_no_pass():
    def booking(number, words, **fields):
        return [*turns(number, tip=False)[:2], agent(words, tool("book_appointment", {"id": 1}, **fields))]

    decide = teach(
        "The agent books the appointment",
        *[(booking(n, "Your appointment is booked."), "pass", (2,)) for n in range(5)],
        *[(turns(n, tip=False), "fail", ()) for n in range(5, 10)],
    )

    assert decide(*booking(20, "Your appointment is booked.")).verdict == "pass"
    belied = decide(*booking(20, "Your appointment is booked.", error=True))
    assert belied.verdict == "unsure" and "book_appointment" in belied.reason


def test_each_piece_is_embedded_once_however_many_criteria_are_taught(tmp_path):
    marked = [Marked(encoded(*said).features, *rest) for said, *rest in verdicts("pass", "fail")]
    learned = Learner(CriterionSpec(name=WORDING), marked, sentence_model()).learned
    taught = Taught(
        criteria={f"C{n}": TaughtCriterion(wording=WORDING, learning=Learning(learned=learned)) for n in range(5)}
    )
    embedded = Counter()

    def embed(texts):
        embedded.update(texts)
        return sentence_model().meanings(texts)

    stored = Taught.model_validate_json(taught.model_dump_json())
    counting = SentenceModel("counting", embed, tmp_path)
    opinion = offline_opinion(Evidence(call(*with_new_tip())), rubric(*[WORDING] * 5), lambda: counting, stored.learned)

    assert [each.verdict for each in opinion.criteria] == ["pass"] * 5
    assert embedded[NEW_TIP] == max(embedded.values()) == 1


def test_what_was_taught_lapses_with_the_wording_and_outlives_the_name():
    taught = Taught(criteria={"k": TaughtCriterion(wording=WORDING, lessons=("Garages count.",))})

    def applying(**fields):
        return taught.applying_to(Rubric(criteria=(CriterionSpec(key="k", **fields),))).lessons

    assert applying(name="New name", description=f" {WORDING}\n") == {"k": ("Garages count.",)}
    assert applying(name="Parking", description="The agent never talks about parking") == {}


def test_twelve_answers_about_the_offered_turns_teach_a_rare_behaviour():
    pool = {n: encoded(*turns(n, tip=n % 7 == 0)).features for n in range(70)}
    asked, marked, criterion = {}, [], CriterionSpec(name=WORDING)
    for _ in range(12):
        offer = next_turn(Learner(criterion, marked, sentence_model()), "pass", pool, asked)
        assert offer.call not in asked
        asked[offer.call] = {offer.turn}
        shows = offer.call % 7 == 0 and offer.turn == TIP_TURN
        marked.append(Marked(pool[offer.call], "pass", (offer.turn,), denied=not shows))

    learned = Learner(criterion, marked, sentence_model()).learned
    said = [decide_taught(criterion, learned, encoded(*turns(n, tip=n < 205))).verdict for n in range(200, 210)]
    assert said[5:] == ["fail"] * 5
    assert said[:5].count("pass") >= 3


def test_twelve_answers_find_the_few_calls_that_lack_a_common_behaviour():
    pool = {n: encoded(*turns(n, tip=n % 10 != 0)).features for n in range(70)}
    asked, marked, criterion = {}, [], CriterionSpec(name=WORDING)
    for _ in range(12):
        offer = next_turn(Learner(criterion, marked, sentence_model()), "pass", pool, asked)
        asked[offer.call] = {offer.turn}
        shows = offer.call % 10 != 0 and offer.turn == TIP_TURN
        marked.append(Marked(pool[offer.call], "pass", (offer.turn,), denied=not shows))

    assert sum(call % 10 == 0 for call in asked) >= 3


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_the_rows_times_the_weights(seed):
    random = Random(seed)
    said = [random.choice([agent, caller])(" ".join(random.sample(TIPS, random.randrange(6)))) for _ in range(8)]
    features = encoded(agent("Hello."), *said).features
    rows = features.rows(np.arange(len(features.turns)))
    weights = np.random.default_rng(seed).normal(size=rows.shape[1]).astype(np.float32)

    assert features.scores(weights) == pytest.approx(rows @ weights, abs=1e-4)


def test_a_call_with_no_words_shows_nothing():
    decide = teach("The agent never talks about parking", *verdicts("fail", "pass"))

    assert decide(agent("[noise]"), caller("...")).verdict == "pass"


@pytest.mark.parametrize("seed", range(5))
def test_the_doubt_between_the_cuts_widens_as_the_scores_overlap(seed):
    shown, noise = np.arange(60) % 2 == 0, np.random.default_rng(seed).normal(size=60)

    def unsure(gap):
        low, high = chances(noise + gap * shown, shown).cuts
        return np.mean((low <= noise + gap * shown) & (noise + gap * shown < high))

    assert unsure(6) < unsure(1.5)
    assert chances(noise - 3 * shown, shown).cuts is None


def test_the_outlook_is_of_the_calls_to_come_and_grows_surer_with_verdicts():
    def expected(count, calls):
        marked = [Marked(encoded(*said).features, *rest) for said, *rest in verdicts("pass", "fail", count)]
        return outlook(Learner(CriterionSpec(name=WORDING), marked, sentence_model()), calls)

    alike = [encoded(*turns(n, tip=n % 2)).features for n in range(200, 230)]

    assert expected(2, alike) is None
    assert 0.5 < expected(6, alike).agreement < expected(20, alike).agreement <= 1


def test_answers_stop_helping_when_the_outlook_is_flat_for_long_enough():
    rising = [0.6 + n / 200 for n in range(40)]

    assert has_levelled(rising + rising[-1:] * 15)
    assert not any(map(has_levelled, (rising, [0.9] * 25, [0.9] * 30 + [None])))
