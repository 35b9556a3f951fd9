"""A made-up call as large as a real one. A short one would pass on a server whose window fails every real call."""

from cohorts.calls.transcript import ToolCall, Transcript, Turn
from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from qaproject.workspaces.models import Workspace
from scoring.judge.llm.schema import judged_criteria

CRITERIA = {
    "Greeting": "The agent greets the caller.",
    "Prices": "The agent gives the price of each item that the caller asks about.",
    "Stock": "The agent looks an item up before saying that it is in stock.",
    "Discounts": "The agent never offers a discount.",
    "Closing": "The agent thanks the caller at the end.",
}
AISLES, ITEMS = 60, 16


def sample_rubric(workspace: Workspace) -> Rubric:
    """The workspace's largest, if it is larger than a usual one: some servers refuse a schema for its size."""
    usual = Rubric(
        criteria=tuple(CriterionSpec(name=name, description=words) for name, words in CRITERIA.items()),
        metrics=tuple(MetricSpec(name=name, threshold=0) for name in METRICS),
        step_review=True,
    )
    rubrics = (cohort.rubric for cohort in workspace.cohort_set.filter(enabled=True))
    return max([usual, *rubrics], key=lambda rubric: len(judged_criteria(rubric)))


def sample_call() -> Transcript:
    rules = [
        f"Items from aisle {aisle} can be returned within {7 + aisle} days with a receipt. "
        "Look each one up before you say that it is in stock, and give its price."
        for aisle in range(1, AISLES + 1)
    ]
    turns = [Turn(role="agent", text="Good morning, this is the hardware shop. How can I help?")]
    for item in range(1, ITEMS + 1):
        found = {"item": item, "aisle": 3 * item, "in_stock": 5 + item, "price": 4 * item}
        lookup = ToolCall(name="look_up", arguments={"item": item}, result=found)
        answer = f"Yes, we have {found['in_stock']} in aisle {found['aisle']}, at {found['price']} dollars each."
        turns += [
            Turn(role="caller", text=f"Do you have item {item} from the catalogue, and what does it cost?"),
            Turn(role="agent", text=answer, tool_calls=(lookup,)),
        ]
    turns += [Turn(role="caller", text="That is all."), Turn(role="agent", text="Thank you for calling.")]
    instructions = "\n".join(["You answer the phone for a hardware shop. Offer no discounts.", *rules])
    return Transcript(external_id="sample", instructions=instructions, turns=tuple(turns))
