"""Rows: straight or evenly curved alignments. A grid is rows whose typified buildings form rows again."""

import math

from agentgen.compiled import helper
from agentgen.geometry.points import dot, is_nowhere, length, squared

STRAIGHT = math.cos(math.radians(24))
UNEVEN = 2.0
"""One step along a row is at most this many times the next."""
MIN_ROW = 3


@helper
def find_rows(centres: list[complex], kinds: list[int], max_step: float) -> list[list[int]]:
    """Disjoint rows of one kind each, the longest and tightest first. `NOWHERE` joins no row."""
    free = [not is_nowhere(centre) for centre in centres]
    rows, seeds, scores = [[0] for _ in range(0)], [(0, 0) for _ in range(0)], [0.0 for _ in range(0)]
    for i in range(len(centres)):
        first = _nearest(centres, kinds, free, i, -1, max_step)
        for j in (first, _nearest(centres, kinds, free, i, first, max_step)):
            if j >= 0:
                seeds.append((i, j))
                scores.append(_score(centres, _grown(centres, kinds, free, i, j, max_step)))
    while len(seeds):
        best = 0
        for s in range(len(seeds)):
            if scores[s] > scores[best] * (1 + 1e-6):
                best = s
        if scores[best] == 0:
            break
        i, j = seeds[best]
        promised, scores[best] = scores[best], 0.0
        if free[i] and free[j]:
            row = _grown(centres, kinds, free, i, j, max_step)
            if _score(centres, row) < promised:  # Another row took part of it.
                scores[best] = _score(centres, row)
            else:
                rows.append(row)
                for member in row:
                    free[member] = False
    return rows


@helper
def _nearest(
    centres: list[complex], kinds: list[int], free: list[bool], i: int, skip: int, most: float
) -> int:
    found, least = -1, most * most
    for j in range(len(centres)):
        if 0 < squared(centres[j] - centres[i]) < least and j != skip and free[j] and kinds[j] == kinds[i]:
            found, least = j, squared(centres[j] - centres[i])
    return found


@helper
def _grown(
    centres: list[complex], kinds: list[int], free: list[bool], i: int, j: int, most: float
) -> list[int]:
    row = [i, j]
    for _ in range(2):
        while True:
            end = centres[row[-1]]
            last = end - centres[row[-2]]
            found, least = -1, min(most * most, UNEVEN**2 * squared(last))
            for k in range(len(centres)):
                step = centres[k] - end
                if squared(last) / UNEVEN**2 < squared(step) < least and free[k] and kinds[k] == kinds[i]:
                    ahead = dot(step, last) > STRAIGHT * length(step) * length(last)
                    if ahead and k not in row:
                        found, least = k, squared(step)
            if found < 0:
                break
            row.append(found)
        row.reverse()
    return row


@helper
def row_length(centres: list[complex], row: list[int]) -> float:
    total = 0.0
    for k in range(len(row) - 1):
        total += length(centres[row[k + 1]] - centres[row[k]])
    return total


@helper
def _score(centres: list[complex], row: list[int]) -> float:
    if len(row) < MIN_ROW:
        return 0.0
    step = row_length(centres, row) / (len(row) - 1)
    return (len(row) - 2) / (step * step * step)
