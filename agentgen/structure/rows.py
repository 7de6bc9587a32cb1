"""Rows: straight or evenly curved alignments. A grid is rows whose typified buildings form rows again."""

import math
from typing import NamedTuple

from agentgen.compiled import helper
from agentgen.geometry.points import cross, dot, is_nowhere, length, squared, unit
from agentgen.structure.site import Limits

STRAIGHT = math.cos(math.radians(24))
UNEVEN = 2.0
"""One step along a row is at most this many times the next."""
MIN_ROW = 3


class Post(NamedTuple):
    """A house as the search for rows sees it. One that is `NOWHERE` joins no row."""

    centre: complex
    axis: complex
    kind: int


@helper
def longest_step(limits: Limits) -> float:
    """Houses farther apart than this are not neighbours."""
    return 2.5 * math.sqrt(limits.area)


@helper
def find_rows(posts: list[Post], max_step: float) -> list[list[int]]:
    """Disjoint rows of one kind each. Long, tight rows that run along their houses' walls come first."""
    free = [not is_nowhere(post.centre) for post in posts]
    near = [_neighbours(posts, i, max_step) for i in range(len(posts))]
    rows, seeds, scores = near[:0], [(0, 0) for _ in range(0)], [0.0 for _ in range(0)]
    for i in range(len(posts)):
        for j in near[i][:2]:
            if j > i or i not in near[j][:2]:
                seeds.append((i, j))
                scores.append(_score(posts, _grown(posts, near, free, i, j)))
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
            row = _grown(posts, near, free, i, j)
            if _score(posts, row) < promised:  # Another row took part of it.
                scores[best] = _score(posts, row)
                continue
            rows.append(row)
            for member in row:
                free[member] = False
        for s in range(len(seeds)):
            scores[s] *= free[seeds[s][0]] and free[seeds[s][1]]
    return rows


@helper
def _neighbours(posts: list[Post], i: int, max_step: float) -> list[int]:
    """The posts of the same kind within a step, nearest first."""
    here, found = posts[i].centre, [0 for _ in range(0)]
    for j in range(len(posts)):
        gap = squared(posts[j].centre - here)
        if 0 < gap < max_step * max_step and posts[j].kind == posts[i].kind:
            k = len(found)
            found.append(j)
            while k > 0 and squared(posts[found[k - 1]].centre - here) > gap * (1 + 1e-6):
                found[k], k = found[k - 1], k - 1
            found[k] = j
    return found


@helper
def _grown(posts: list[Post], near: list[list[int]], free: list[bool], i: int, j: int) -> list[int]:
    """The row through two posts, continued at both ends by the nearest post that lies ahead."""
    row = [i, j]
    for _ in range(2):
        count = 0
        while count < len(row):
            count, end = len(row), posts[row[-1]].centre
            last = end - posts[row[-2]].centre
            for k in near[row[-1]]:
                step = posts[k].centre - end
                even = squared(last) / UNEVEN**2 < squared(step) < squared(last) * UNEVEN**2
                if (
                    even
                    and free[k]
                    and dot(step, last) > STRAIGHT * length(step) * length(last)
                    and k not in row
                ):
                    row.append(k)
                    break
        row.reverse()
    return row


@helper
def _score(posts: list[Post], row: list[int]) -> float:
    if len(row) < MIN_ROW:
        return 0.0
    span = skew = 0.0
    for k in range(len(row) - 1):
        step, axis = posts[row[k + 1]].centre - posts[row[k]].centre, posts[row[k]].axis
        span, skew = span + length(step), skew + abs(dot(axis, unit(step)) * cross(axis, unit(step)))
    steps = len(row) - 1
    return (steps - 1) * (steps / span) ** 2 / (1 + 10 * skew / steps)
