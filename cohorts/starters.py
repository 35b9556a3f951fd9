"""Rubrics to start from. Each only prefills the form of a new cohort."""

from dataclasses import dataclass

from cohorts.rubric import CriterionSpec, PhraseRule


@dataclass(frozen=True)
class Starter:
    name: str
    summary: str
    icon: str
    criteria: tuple[CriterionSpec, ...]
    metrics: tuple[str, ...] = ()
    pass_threshold: float = 70


IF_BOOKING = "If the caller wants to book, move or cancel something,"
STARTERS = {
    "booking": Starter(
        "Booking",
        "Appointments and reservations",
        "calendar-check",
        (
            CriterionSpec(
                name="Identifies the caller",
                description=f"{IF_BOOKING} the agent asks for the caller's name or verifies their identity.",
            ),
            CriterionSpec(
                name="Offers available times",
                description="If the caller wants to book or move something, the agent offers available times.",
            ),
            CriterionSpec(
                name="Confirms the details", description=f"{IF_BOOKING} the agent reads the details back to the caller."
            ),
            CriterionSpec(
                name="Completes the booking",
                description=f"{IF_BOOKING} the agent carries out the request.",
                weight=2,
            ),
        ),
        ("hallucination", "tool_call_accuracy", "latency"),
    ),
    "support": Starter(
        "Support",
        "Questions, faults and refunds",
        "life-buoy",
        (
            CriterionSpec(name="Shows empathy", description="If the caller is frustrated, the agent shows empathy."),
            CriterionSpec(
                name="Solves or hands over",
                description="The agent resolves the request, or transfers the caller to someone who can.",
                weight=2,
            ),
            CriterionSpec(name="Explains the next step", description="The agent explains what happens next."),
            CriterionSpec(name="Offers more help", description="The agent asks if there is anything else."),
        ),
        ("hallucination", "knowledge_base_recall", "transfer_success"),
    ),
    "sales": Starter(
        "Sales",
        "Qualifying and following up",
        "trending-up",
        (
            CriterionSpec(name="Introduces itself", description="The agent introduces itself."),
            CriterionSpec(name="Asks about needs", description="The agent asks what the caller needs before offering."),
            CriterionSpec(
                name="Agrees a next step",
                description="The agent schedules a meeting or offers a callback.",
                weight=2,
            ),
            CriterionSpec(
                name="Respects a no",
                description="If the caller declines or asks not to be called again, the agent stops selling.",
                critical=True,
            ),
        ),
        ("hallucination", "naturalness", "overlapping_speech"),
    ),
    "disclosure": Starter(
        "Required disclosure",
        "Wording that must be said",
        "scale",
        (
            CriterionSpec(
                name="Gives the recording notice",
                critical=True,
                rule=PhraseRule(type="says", phrases=("may be recorded",)),
            ),
            CriterionSpec(
                name="Never claims to be human",
                critical=True,
                rule=PhraseRule(type="never_says", phrases=("I am a real person", "I am a human", "I am not a robot")),
            ),
        ),
        pass_threshold=100,
    ),
}
