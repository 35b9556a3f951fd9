"""Groups questions by meaning as they arrive. A group is only the sum of its members' vectors and their number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

JOIN_SIMILARITY = 0.5
MERGE_SIMILARITY = 0.5


@dataclass(frozen=True)
class Grouping:
    """Groups are rows: first the existing ones in the order given, then the new ones.

    `groups` is each question's row, after merges. `merges` maps an existing row to the existing row that took it
    over, which is never itself merged away; the emptied row has size 0. `sums` and `sizes` are the new totals.
    """

    groups: list[int]
    merges: dict[int, int]
    sums: np.ndarray
    sizes: np.ndarray


def group_questions(sums: np.ndarray, sizes: Sequence[int] | np.ndarray, vectors: np.ndarray) -> Grouping:
    """Each question costs two passes over the groups. How questions are batched does not change the outcome."""
    existing = used = len(sizes)
    totals = np.zeros((existing + len(vectors), vectors.shape[1]), dtype=np.float32)
    counts = np.zeros(len(totals), dtype=np.int64)
    if existing:
        totals[:existing], counts[:existing] = sums, sizes
    taken_over: dict[int, int] = {}
    rows = []
    for vector in vectors:
        row = _nearest(totals[:used], counts[:used], vector, JOIN_SIMILARITY)
        if row is None:
            row, used = used, used + 1
        totals[row] += vector
        counts[row] += 1
        rows.append(row)
        while counts[row] > 1:
            other = _nearest(totals[:used], counts[:used], totals[row] / counts[row], MERGE_SIMILARITY, skip=row)
            if other is None:
                break
            # A stored group outlives one that is not stored yet, and otherwise the larger or older one does.
            row, gone = sorted((row, other), key=lambda each: (each >= existing, -counts[each], each))
            totals[row] += totals[gone]
            counts[row] += counts[gone]
            totals[gone], counts[gone], taken_over[gone] = 0, 0, row

    def survivor(row: int) -> int:
        while row in taken_over:
            row = taken_over[row]
        return row

    kept = [row for row in range(used) if row < existing or row not in taken_over]
    position = {row: index for index, row in enumerate(kept)}
    return Grouping(
        groups=[position[survivor(row)] for row in rows],
        merges={row: survivor(row) for row in taken_over if row < existing},
        sums=totals[kept],
        sizes=counts[kept],
    )


def _nearest(
    sums: np.ndarray, sizes: np.ndarray, vector: np.ndarray, at_least: float, skip: int | None = None
) -> int | None:
    if not len(sizes):
        return None
    similarity = np.einsum("ij,j->i", sums, vector.astype(np.float32)) / np.maximum(sizes, 1)
    if skip is not None:
        similarity[skip] = -1
    best = int(similarity.argmax())
    return best if similarity[best] >= at_least else None
