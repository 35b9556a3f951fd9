"""What judging one call asks of the LLM."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from django.conf import settings
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Rig, until
from cohorts.calls.transcript import read_call
from cohorts.models import Cohort
from scoring.judge.llm.prompt import build_requests
from scoring.models import Result

STEPS = 5
TOKENIZER = "openai-community/gpt2"


def in_steps(call: dict[str, Any]) -> dict[str, Any]:
    turns = call["turns"]
    return call | {"turns": [turn | {"node": f"Step {at * STEPS // len(turns)}"} for at, turn in enumerate(turns)]}


def as_read(schema: dict[str, Any], messages: list[dict[str, str]]) -> str:
    """In the order in which a provider reads a request: the schema comes first."""
    return json.dumps(schema, separators=(",", ":")) + "".join(message["content"] for message in messages)


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    vocabulary = hf_hub_download(TOKENIZER, "tokenizer.json", cache_dir=settings.CACHE_DIR / "models")
    tokenizer = Tokenizer.from_file(vocabulary).compile()
    llm, calls = rig.llm(0), [in_steps(call) for call in workload.twenty_turn_calls(2, "cost")]
    rig.start("web", "worker")
    team = rig.team("Cost")
    team.add_cohort(workload.FULL_COHORT)
    team.send(calls)
    until(lambda: Result.objects.scored().count() == len(calls))
    bodies = [request.body for request in llm.requests]
    prompts = [as_read(body["response_format"]["json_schema"]["schema"], body["messages"]) for body in bodies]
    tokens = [tokenizer.encode(prompt).ids for prompt in prompts]
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*tokens, strict=False)))

    call, rubric = read_call(calls[0]), Cohort.objects.get().rubric
    steps = [tuple(turn for turn in call.turns if turn.node == f"Step {step}") for step in range(STEPS)]
    apart = [build_requests(call.model_copy(update={"turns": turns}), rubric)[0] for turns in steps]
    tokens_apart = sum(len(tokenizer.encode(as_read(each.schema, each.messages)).ids) for each in apart)
    yield Figure(
        "LLM cost of a 20-turn, 5-step call with 5 criteria and all metrics",
        f"{len(bodies) / len(calls):g} request of {len(tokens[0]):,} tokens, {shared / len(tokens[0]):.0%} cacheable",
        f"{2 * STEPS - 1} requests; the {STEPS} for steps alone hold {tokens_apart:,} tokens",
        "1 request",
        len(bodies) == len(calls),
    )
