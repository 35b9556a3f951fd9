"""Groups texts by meaning as they arrive. A group is only the sum of its members' vectors and their number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

# The mean cosine similarity at which a text joins a group, or two groups become one.
SAME_MEANING = 0.55
# Early groups are often two halves of one. A group this large is never merged away, so its id is for good.
ESTABLISHED = 25


@dataclass(frozen=True)
class Grouping:
    """Groups are rows: first the existing ones in the order given, then the new ones.

    `groups` is each text's row, after merges. `merges` maps an existing row to the existing row that took it
    over, which is never itself merged away; the emptied row has size 0. `sums` and `sizes` are the new totals.
    """

    groups: list[int]
    merges: dict[int, int]
    sums: np.ndarray
    sizes: np.ndarray


def group_by_meaning(
    sums: np.ndarray,
    sizes: Sequence[int] | np.ndarray,
    vectors: np.ndarray,
    known: Mapping[bytes, int] | None = None,
    *,
    alike_from: float = SAME_MEANING,
    established: int = ESTABLISHED,
) -> Grouping:
    """Each text costs two passes over the groups. How texts are batched does not change the outcome.

    A group drifts as it grows, so the nearest one changes. A text that was seen before goes where it went then:
    `known` gives that row for earlier batches, by the bytes of the text's vector. With `established` at 0, no
    two groups ever become one.
    """
    existing = used = len(sizes)
    totals = np.zeros((existing + len(vectors), vectors.shape[1]), dtype=np.float32)
    counts = np.zeros(len(totals), dtype=np.int64)
    if existing:
        totals[:existing], counts[:existing] = sums, sizes
    taken_over: dict[int, int] = {}
    asked = dict(known or {})

    def survivor(row: int) -> int:
        while row in taken_over:
            row = taken_over[row]
        return row

    rows = []
    for vector in vectors:
        before = asked.get(vector.tobytes())
        row = nearest(totals[:used], counts[:used], vector, alike_from) if before is None else survivor(before)
        if row is None:
            row, used = used, used + 1
        totals[row] += vector
        counts[row] += 1
        rows.append(row)
        asked[vector.tobytes()] = row
        while counts[row] > 1:
            barred = (counts[:used] >= established) & (counts[row] >= established)
            barred[row] = True
            other = nearest(totals[:used], counts[:used], totals[row] / counts[row], alike_from, barred)
            if other is None:
                break
            # A stored group outlives one that is not stored yet, and otherwise the larger or older one does.
            row, gone = sorted((row, other), key=lambda each: (each >= existing, -counts[each], each))
            totals[row] += totals[gone]
            counts[row] += counts[gone]
            totals[gone], counts[gone], taken_over[gone] = 0, 0, row

    kept = [row for row in range(used) if row < existing or row not in taken_over]
    position = {row: index for index, row in enumerate(kept)}
    return Grouping(
        groups=[position[survivor(row)] for row in rows],
        merges={row: survivor(row) for row in taken_over if row < existing},
        sums=totals[kept],
        sizes=counts[kept],
    )


def nearest(
    sums: np.ndarray, sizes: np.ndarray, vector: np.ndarray, alike_from: float, barred: np.ndarray | None = None
) -> int | None:
    if not len(sizes):
        return None
    similarity = np.einsum("ij,j->i", sums, vector.astype(np.float32)) / np.maximum(sizes, 1)
    if barred is not None:
        similarity[barred] = -1
    best = int(similarity.argmax())
    return best if similarity[best] >= alike_from else None
