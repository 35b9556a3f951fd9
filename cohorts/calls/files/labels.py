"""The labels that name a side by themselves, such as Agent and Customer."""

import re
from functools import lru_cache

from cohorts.calls.files.columns import words_of
from cohorts.calls.files.mapping import ANY_LABEL, LabelRole

LABELS: dict[LabelRole, str] = {
    "agent": (
        "agent,assistant,ai,bot,ai agent,ai assistant,voice agent,virtual agent,virtual assistant,voicebot,voice bot,"
        "chatbot,rep,representative,operator,receptionist,agente,asistente,assistent"
    ),
    "caller": (
        "caller,user,customer,client,human,patient,guest,lead,prospect,contact,callee,member,"
        "cliente,usuario,kunde,anrufer,utilisateur,appelant"
    ),
    "other": "other,third party,transfer target,human agent,live agent,supervisor",
    "system": "system,developer",
    "skip": "node transition,knowledge base retrieval",
}
ROLES = {label: role for role, labels in LABELS.items() for label in labels.split(",")}
SIDES: tuple[LabelRole, LabelRole] = ("agent", "caller")
TOOL_ANSWER = r"(?:call )?(?:result|response|output|return)s?"
TOOL_LABEL = re.compile(rf"tools?|(?:tool|function) (?:calls?|called|invocation|invoked|use|request|{TOOL_ANSWER})")


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """One spelling for "AI_AGENT" and "AI agent"."""
    return ANY_LABEL if label == ANY_LABEL else " ".join(words_of(label)) or label.strip()


@lru_cache(maxsize=1024)
def known_role(label: str) -> LabelRole | None:
    """Reads "Agent", "AI_AGENT", "Customer 1", "Agent (Maya)" and "Maya (Agent)"."""
    before, _, aside = label[:100].partition("(")
    names = [" ".join(word for word in words_of(part) if not word.isdigit()) for part in (before, aside)]
    return "tool" if TOOL_LABEL.fullmatch(names[0]) else next((ROLES[name] for name in names if name in ROLES), None)


def hinted_roles(label: str) -> set[LabelRole]:
    """The roles that a label's words suggest, as "Tester Bot" suggests an agent."""
    return {ROLES[word] for word in words_of(label) if word in ROLES}
