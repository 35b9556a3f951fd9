"""Reviewing the other side of a call, for teams that test their agent by calling it with a bot."""

from cohorts.calls.transcript import EndKind, Role, Transcript, Turn

OTHER_SIDE: dict[Role, Role] = {"agent": "caller", "caller": "agent", "other": "other"}
OTHER_ENDING = {EndKind.AGENT_HANGUP: EndKind.CALLER_HANGUP, EndKind.CALLER_HANGUP: EndKind.AGENT_HANGUP}
OF_THE_BOT = ("variables", "agent_tools")


def swapped(call: Transcript) -> Transcript:
    """The prompt, tools, steps, latencies and transfers on record are the testing bot's, so they are left out."""
    turns = tuple(
        Turn(role=OTHER_SIDE[turn.role], text=turn.text, start=turn.start, end=turn.end)
        for turn in call.turns
        if turn.text
    )
    kind = call.disconnection_kind
    return call.model_copy(
        update={
            "turns": turns,
            "disconnection_kind": kind and OTHER_ENDING.get(kind, kind),
            "instructions": "",
            "metadata": {name: value for name, value in call.metadata.items() if name not in OF_THE_BOT},
            "tools_recorded": False,
            "transfers": (),
        }
    )
