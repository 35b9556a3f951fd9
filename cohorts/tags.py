"""The tags that a step can get by default."""

DEAD_AIR = "DEAD_AIR"
SAID_NOT_DONE = "SAID_NOT_DONE"
TAGS = {
    DEAD_AIR: "The caller waited through a long silence.",
    SAID_NOT_DONE: "The agent said that something was done, but its tool failed or was never called.",
    "USER_FRUSTRATED": "The caller shows annoyance with the call or the agent.",
    "ASSISTANT_IN_LOOP": "The agent repeats a question or statement and the call does not move on.",
    "ASSISTANT_REPLY_IMPROPER": "The agent's reply is rude, broken, or no answer to what the caller said.",
    "USER_NOT_UNDERSTANDING": "The caller does not follow what the agent means.",
    "HEARING_ISSUES": "One side cannot hear the other.",
    "UNCLEAR_CONVERSATION": "The two sides talk past each other.",
    "USER_REQUESTING_FEATURE": "The caller wants something that the agent has no way to do.",
    "ASSISTANT_LACKS_EMPATHY": "The caller is upset or in trouble and the agent does not acknowledge it.",
    "USER_DETECTS_AI": "The caller asks or remarks whether the agent is a machine.",
}


def tag_label(tag: str) -> str:
    label = " ".join(word if word == "AI" else word.lower() for word in tag.split("_"))
    return label[:1].upper() + label[1:]
