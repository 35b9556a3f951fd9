"""What can be told of a criterion from its words: whom it is about, whether it forbids, and what it quotes."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from scoring.judge.text import folded, spoken_words
from scoring.judge.vocabulary import term, terms

QUOTED = re.compile(
    r"[\"“]([^\"“”]{1,500})[\"”]|(?<!\w)['\u2018](\w(?:[^'\u2018\u2019]|\w['\u2019]\w){0,500}?)['\u2019](?!\w)"
)
CALLER = r"(?:caller|customer|user|patient|client|prospect|lead|guest)s?"
AGENT = r"(?:(?:voice |ai |virtual )?(?:agent|assistant)|bot|ai|system|receptionist)"
SUBJECT = re.compile(
    rf"^(?:(?:check|verify|ensure|make sure)(?: that| if| whether)? (?=the |{AGENT}))?(?:did |does )?(?:the |our )?"
    rf"(?:{AGENT}|(?P<caller>{CALLER}))\b(?!'s)(?: (?:must|should|shall|will|always|has to|needs to))* "
)
NEGATION = re.compile(
    r"^(?:(?:must|should|shall|will|does|do|did|may|can) )?(?:never|not|\w+n't|cannot|avoids?|refrains? from|no) "
    r"|^(?P<verb>\w+ )(?:no|not|never) "
)
ANY_NEGATION = re.compile(r"\b(?:no|not|never|nothing|without|cannot|avoid\w*|refrain\w*|fails?|unable)\b|n't\b")
CONDITION = re.compile(r"(?:^|(?<!asks )(?<!ask )(?<!checks ))\b(?:if|when|whenever|unless|after|once|only)\b")
OF_THE_CALLER = re.compile(rf"(?<!asks )(?<!ask )(?<!checks )\b(?:if|when|whenever) (?:the|an?) {CALLER}\b([^,]+)")
FOR_EXAMPLE = re.compile(r"\b(?:such as|like|for example|e\.g|similar|equivalent|words to)\b")
# Words of nearly every criterion, which tell one from another no more than "the" does.
FRAME = terms(
    spoken_words("agent assistant caller customer user patient client call conversation clearly know make sure")
)


@dataclass(frozen=True)
class Wording:
    text: str

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        found = (double or single for double, single in QUOTED.findall(self.text))
        return tuple(phrase for phrase in found if any(map(str.isalnum, phrase)))

    @cached_property
    def unquoted(self) -> str:
        return " ".join(folded(QUOTED.sub(" ", self.text)).split()).strip(" .?") + " "

    @cached_property
    def role(self) -> str:
        subject = SUBJECT.match(self.unquoted)
        return "caller" if subject and subject["caller"] else "agent"

    @cached_property
    def predicate(self) -> str:
        return SUBJECT.sub("", self.unquoted)

    @cached_property
    def forbids(self) -> bool:
        return bool(NEGATION.match(self.predicate))

    @cached_property
    def behaviour(self) -> str:
        """What is asked for or forbidden, without the subject and the "not"."""
        return NEGATION.sub(lambda match: match["verb"] or "", self.predicate).strip()

    @property
    def is_conditional(self) -> bool:
        return bool(CONDITION.search(self.behaviour))

    @cached_property
    def callers_condition(self) -> str:
        """What the caller must do or be for it to apply: "is new", in "if the caller is new"."""
        found = OF_THE_CALLER.search(self.unquoted)
        return found[1].strip() if found else ""

    @property
    def is_exact(self) -> bool:
        """Whether its quoted phrases are the very words to be said, or never said."""
        return bool(self.phrases) and not (FOR_EXAMPLE.search(self.unquoted) or ANY_NEGATION.search(self.behaviour))

    @cached_property
    def significant(self) -> dict[str, str]:
        """Its words that carry meaning, by their stems."""
        words = spoken_words(" ".join([self.behaviour, *self.phrases]))
        return {term(word): word for word in words if term(word) and term(word) not in FRAME}


read_wording = lru_cache(maxsize=4096)(Wording)
