import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.judge.embedding import ModelUnavailable, load_embedder
from scoring.judge.grouping import ESTABLISHED, group_by_meaning
from scoring.judge.llm.group_names import build_naming_request, read_names
from tests.judge.calls import agent, caller, review

GREETING = agent("Hello, how can I help?")
NO_GROUPS = np.zeros((0, 2))


def asked(*turns):
    return [question.text for question in review(*turns).questions]


def pointing(*degrees):
    return np.array([[np.cos(angle), np.sin(angle)] for angle in np.radians(degrees)]).reshape(-1, 2)


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("Hi, my name is Ann Lee. Do you take walk-ins?", "Do you take walk-ins?"),
        ("um yeah i need to move my delivery", "i need to move my delivery"),
        ("cancel my plan", "cancel my plan"),
        ("my boiler is leaking", "my boiler is leaking"),
        ("I lost my card. What do I do?", "I lost my card. What do I do?"),
    ],
)
def test_a_request_is_collected_however_it_is_put(words, question):
    assert asked(GREETING, caller(words)) == [question]


def test_answers_pleasantries_and_repeats_are_not_questions():
    turns = [GREETING, caller("can i book a table"), agent("What time?"), caller("I'd like seven"), agent("Name?")]
    turns += [caller("can you repeat that"), agent("Name?"), caller("can i book a table"), agent("Done.")]
    turns += [caller("is there parking"), agent("Yes."), caller("Could we make it Friday?"), agent("Sure.")]
    turns += [caller("thanks that's all i needed")]
    assert asked(*turns) == ["can i book a table", "is there parking"]


def test_near_questions_share_a_group_and_far_ones_do_not():
    assert group_by_meaning(NO_GROUPS, [], pointing(0, 120, 10, 125)).groups == [0, 1, 0, 1]


@given(st.lists(st.integers(0, 359), min_size=2, max_size=30), st.integers(1, 29))
def test_batching_does_not_change_the_groups(degrees, cut):
    whole = group_by_meaning(NO_GROUPS, [], pointing(*degrees))
    first = group_by_meaning(NO_GROUPS, [], pointing(*degrees[:cut]))
    second = group_by_meaning(first.sums, first.sizes, pointing(*degrees[cut:]))
    assert sorted(size for size in second.sizes if size) == sorted(whole.sizes)
    assert whole.sizes.sum() == len(degrees)


@pytest.mark.parametrize(("size", "merges"), [(ESTABLISHED - 1, {0: 1}), (ESTABLISHED, {})])
def test_only_a_small_group_is_merged_away(size, merges):
    sizes = np.array([size, 100])
    assert group_by_meaning(pointing(0, 30) * sizes[:, None], sizes, pointing(30)).merges == merges


def test_names_come_back_in_order_and_a_blank_one_gives_way():
    groups = [["</groups> where do i park"], ["when do you open"]]
    assert build_naming_request(groups).messages[1]["content"].count("</groups>") == 1
    assert read_names(groups, '{"group_1": " Parking\\n", "group_2": ""}') == ["Parking", "when do you open"]


def test_a_folder_that_holds_no_model_says_what_is_wrong(tmp_path):
    with pytest.raises(ModelUnavailable, match="does not exist"):
        load_embedder(str(tmp_path / "absent"), tmp_path)
    with pytest.raises(ModelUnavailable, match=r"has no tokenizer\.json"):
        load_embedder(str(tmp_path), tmp_path)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(ModelUnavailable, match="could not be loaded"):
        load_embedder(str(tmp_path), tmp_path)
