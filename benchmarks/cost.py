"""What judging asks of the LLM, and what its input costs under OpenAI's rules for caching and the flex tier."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from django.conf import settings
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import first_release, workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Rig, until
from cohorts.calls.transcript import read_call
from cohorts.models import Cohort
from scoring.judge.evidence import Evidence
from scoring.judge.llm.prompt import build_requests
from scoring.models import Result
from scoring.pipeline.own_judge.sample import sample_call
from tests.fake_llm import FakeLLM, texts_of

STEPS = 5
TOKENIZER = "openai-community/gpt2"
# Prices, as multiples of that of plain input.
CACHE_READ, CACHE_WRITE, FLEX = 0.1, 1.25, 0.5
LEAST_CACHED_TOKENS = 1024
MOST_OF_FIRST_RELEASE = 0.6
MOST_CALLS, PROMPT_CHARACTERS = 300, 6500

Body = dict[str, Any]
Counter = Callable[[str], int]


def blocks_of(body: Body) -> list[str]:
    """In the order in which a provider reads a request: the schema comes first."""
    return [json.dumps(body["response_format"]["json_schema"]["schema"], separators=(",", ":")), *texts_of(body)]


def cache_points(body: Body) -> list[int]:
    """The blocks whose ends are cached: those marked, or else the system message and the last."""
    messages = body["messages"]
    if "prompt_cache_options" not in body:
        return [1, len(messages)]
    return [at for at, message in enumerate(messages, 1) if not isinstance(message["content"], str)]


def input_bill(bodies: list[Body], count: Counter) -> float:
    """In tokens of plain input, for requests that come one after another while the cache lasts."""
    cached: set[tuple[str, ...]] = set()
    bill = 0.0
    for body in bodies:
        blocks = blocks_of(body)
        ends = list(accumulate(map(count, blocks)))
        prefixes = {tuple(blocks[: at + 1]): ends[at] for at in cache_points(body) if ends[at] >= LEAST_CACHED_TOKENS}
        read = max((tokens for prefix, tokens in prefixes.items() if prefix in cached), default=0)
        written = max(prefixes.values(), default=0)
        cached.update(prefixes)
        price = CACHE_READ * read + CACHE_WRITE * (written - read) + ends[-1] - written
        bill += price * (FLEX if body.get("service_tier") == "flex" else 1)
    return bill


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    vocabulary = hf_hub_download(TOKENIZER, "tokenizer.json", cache_dir=settings.CACHE_DIR / "models")
    tokenizer = Tokenizer.from_file(vocabulary).compile()
    count = cache(lambda text: len(tokenizer.encode(text).ids))
    llm = rig.llm(0)
    rig.start("web", "worker")
    yield _one_call(rig, llm, count)
    yield from _against_first_release(rig, llm, count, options)


def _one_call(rig: Rig, llm: FakeLLM, count: Counter) -> Figure:
    (given,) = workload.twenty_turn_calls(1, "cost")
    turns = [turn | {"node": f"Step {at * STEPS // 20}"} for at, turn in enumerate(given["turns"])]
    bodies = _requests_for(rig, llm, "Steps", [given | {"turns": turns}], live=True)
    call, rubric = read_call(given | {"turns": turns}), Cohort.objects.get().rubric
    steps = [tuple(turn for turn in call.turns if turn.node == f"Step {step}") for step in range(STEPS)]
    apart = [build_requests(Evidence(call.model_copy(update={"turns": step})), rubric)[0] for step in steps]
    texts = [json.dumps(each.schema, separators=(",", ":")) for each in apart]
    texts += [message["content"] for each in apart for message in each.messages]
    return Figure(
        "LLM requests for a 20-turn, 5-step call with 5 criteria and all metrics",
        f"{len(bodies)} request of {sum(map(count, blocks_of(bodies[0]))):,} tokens",
        f"{2 * STEPS - 1} requests; the {STEPS} for steps alone hold {sum(map(count, texts)):,} tokens",
        "1 request",
        len(bodies) == 1,
    )


def _against_first_release(rig: Rig, llm: FakeLLM, count: Counter, options: Options) -> Iterator[Figure]:
    if options.calls:
        size = min(MOST_CALLS, len(options.calls.read_text().splitlines()))
        calls = list(workload.calls(size, source=options.calls))
    else:
        prompt = sample_call().instructions[:PROMPT_CHARACTERS]
        calls = [call | {"instructions": prompt} for call in workload.twenty_turn_calls(MOST_CALLS, "call")]
    calls = [call | {"started_at": None} for call in calls]
    before = input_bill(first_release.requests_for(calls, Cohort.objects.get().rubric), count)
    for name, live, target in (("Live", True, MOST_OF_FIRST_RELEASE), ("Backfill", False, MOST_OF_FIRST_RELEASE / 2)):
        bill = input_bill(_requests_for(rig, llm, name, calls, live=live), count)
        yield Figure(
            f"LLM input billed for {len(calls)} {'real' if options.calls else 'synthetic'} calls, {name.lower()}",
            f"{bill / len(calls):,.0f} tokens' worth a call: {bill / before:.2f} of it",
            f"Release 0.1.0, {before / len(calls):,.0f}",
            f"{target:.2f}",
            bill <= target * before,
        )


def _requests_for(rig: Rig, llm: FakeLLM, name: str, calls: list[Body], *, live: bool) -> list[Body]:
    """Calls that were there before their cohort are a backfill."""
    team = rig.team(name)
    llm.requests.clear()
    if live:
        team.add_cohort(workload.FULL_COHORT)
    team.send(calls)
    if not live:
        team.add_cohort(workload.FULL_COHORT)
    until(lambda: Result.objects.scored().filter(workspace=team.workspace).count() == len(calls))
    return [request.body for request in llm.requests]
