from cohorts.calls.masking import mask_call
from cohorts.calls.transcript import read_call


def dialogue(*lines, **fields):
    """Lines that start with ">" are the agent's."""
    turns = [{"role": "agent" if line.startswith(">") else "caller", "text": line.lstrip(">")} for line in lines]
    return read_call({"external_id": "c", "turns": turns} | fields)


def masked(*lines, **choices):
    return [turn.text for turn in mask_call(dialogue(*lines), **choices).turns]
