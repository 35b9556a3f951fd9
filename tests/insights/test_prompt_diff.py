from hypothesis import given
from hypothesis import strategies as st

from scoring.insights.prompt_diff import MOST_LINES, diff_lines
from scoring.insights.releases.prompts import usual_prompt

TEXTS = st.lists(st.text("ab .", min_size=1, max_size=8).filter(lambda line: line == line.rstrip()), max_size=3)


def test_changed_words_are_marked_and_distant_lines_folded():
    steps = [f"Step {number}." for number in range(6)]
    lines = diff_lines("\n".join([*steps, "Say it is booked."]), "\n\n".join([*steps, "Never say it is booked."]))
    assert [(line.kind, line.text) for line in lines][:2] == [("skipped", "5 unchanged lines"), ("same", "Step 5.")]
    assert [[part.text for part in line.parts if part.changed] for line in lines[2:]] == [["Say "], ["Never say "]]
    assert diff_lines("One.\n\nTwo. ", "One.\r\nTwo.") == []
    assert len(diff_lines("a\n" * 50_000, "b\n" * 50_000)) == MOST_LINES + 1


@given(TEXTS, TEXTS)
def test_both_texts_can_be_read_back_from_the_diff(old, new):
    lines = diff_lines("\n".join(old), "\n".join(new))
    assert bool(lines) == (old != new)
    if lines and all(line.kind != "skipped" for line in lines):
        assert [line.text for line in lines if line.kind != "added"] == old
        assert [line.text for line in lines if line.kind != "removed"] == new


def test_what_differs_from_call_to_call_is_no_part_of_the_prompt():
    prompts = [
        (f"You work for North.\nGreet {name}.\nIt is {hour} o'clock.", {"name": name, "clinic": "North"})
        for hour, name in enumerate(["Ann", "Bob", "Cyrus"])
    ]
    assert usual_prompt(prompts) == ("You work for North.\nGreet {{name}}.", True)
