"""Times every route, MCP tool, scheduled task and command, at ten thousand results and at a million."""

from collections.abc import Iterator

from benchmarks import sweep_items
from benchmarks.figures import Figure, Options, median_ms
from benchmarks.large_workspace import LargeWorkspace
from benchmarks.rig import Rig

SMALL, LARGE = 10_000, 1_000_000
MOST_TIMES, MOST_MS = 2, 200
# Below this, a ratio says more about the machine than about the work.
NOISE_MS = 30


def timings(workspace: LargeWorkspace) -> dict[sweep_items.Item, float]:
    return {item: median_ms(item.run, item.runs) for item in sweep_items.every_item(workspace)}


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.start("web")
    workspace = LargeWorkspace(rig, rig.team("Sweep"))
    workspace.grow_to(SMALL)
    small = timings(workspace)
    workspace.grow_to(options.size(LARGE))
    large = timings(workspace)
    for item in sorted(large, key=large.__getitem__, reverse=True):
        ms, baseline = large[item], small[item]
        grows, slow = ms > max(MOST_TIMES * baseline, NOISE_MS), ms > MOST_MS
        yield Figure(
            item.name + item.remark,
            f"{ms:.0f} ms at {options.size(LARGE):,}: {ms / baseline:.1f} times",
            f"{baseline:.0f} ms at {SMALL:,}",
            f"{MOST_TIMES} times" + (f", {MOST_MS} ms" if item.is_page else ""),
            not grows and not (slow and item.is_page),
        )
    bare, step = (median_ms(run, 31) for run in sweep_items.review_step(workspace))
    yield Figure(
        "Saving a correction and showing the next sheet",
        f"{step:.0f} ms: {step / bare:.1f} times",
        f"A bare page, {bare:.0f} ms",
        "5 times",
        step <= 5 * bare,
    )
