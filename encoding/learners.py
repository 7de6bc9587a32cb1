"""Two classes of concept that can be learned from samples and inverted: schemata and linear thresholds.

A learner takes the features of some solutions and their halves, and gives the rule of highest gain that it
finds. With several subspaces, that is one rule for them all.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import lsqr

from encoding.concepts import Rule
from encoding.gain import Halves

Learner = Callable[[np.ndarray, Halves], Rule]

MAX_ORDER = 3
# A longer or finer rule must gain this many times as much as a plainer one.
WORTH_DETAIL = 1.03
LARGEST_WEIGHT = 10
THRESHOLDS = 32
RIDGE = 2.0


def learn_schema(features: np.ndarray, halves: Halves) -> Rule:
    """Up to three conditions that must all hold, added one at a time."""
    first = int(halves.gain(features).argmax())
    # Either side of the first condition may be the one that is worth narrowing.
    schemata = [_narrowed(features, halves, first, sign) for sign in (1, -1)]
    return max(schemata, key=lambda found: found[0])[1]


def _narrowed(features: np.ndarray, halves: Halves, first: int, sign: int) -> tuple[float, Rule]:
    weights = np.zeros(features.shape[1], int)
    weights[first] = sign
    members = features[:, [first]] == (sign > 0)
    gain = halves.gain(members).item()
    for _ in range(MAX_ORDER - 1):
        narrower = np.hstack([members & features, members & ~features])
        gains = halves.gain(narrower)
        best = int(gains.argmax())
        if gains[best] <= gain * WORTH_DETAIL or not narrower[:, best].any():
            break
        negated, condition = divmod(best, len(weights))
        weights[condition] = -1 if negated else 1
        members, gain = narrower[:, [best]], gains[best]
    return gain, Rule.of(weights, int((weights > 0).sum()))


def learn_count(features: np.ndarray, halves: Halves) -> Rule:
    """At least so many of some conditions: the linear threshold with weights of -1, 0 and 1."""
    direction = _leading_direction(features, halves)
    sizes = np.sort(np.abs(direction))[::-1]
    # Keeping this many conditions makes the smallest angle with the direction.
    kept = (sizes.cumsum() / np.sqrt(np.arange(1, len(sizes) + 1))).argmax()
    return _thresholded(np.sign(direction) * (np.abs(direction) >= sizes[kept]), features, halves)


def learn_weighted(features: np.ndarray, halves: Halves) -> Rule:
    """A sum of conditions, with small whole weights, against a threshold."""
    return _thresholded(np.round(_leading_direction(features, halves) * LARGEST_WEIGHT), features, halves)


def learn_threshold(rule: Rule, features: np.ndarray, halves: Halves) -> Rule:
    """The same weights as another rule's, with the best threshold for these solutions."""
    weights = np.zeros(features.shape[1])
    weights[list(rule.conditions)] = rule.weights
    return _thresholded(weights, features, halves)


def _thresholded(weights: np.ndarray, features: np.ndarray, halves: Halves) -> Rule:
    scores = features @ weights.astype(np.float32)
    thresholds = np.unique(np.quantile(scores, np.linspace(0, 1, THRESHOLDS + 1)[1:], method="higher"))
    return Rule.of(weights, thresholds[halves.gain(scores[:, None] >= thresholds).argmax()])


def _leading_direction(features: np.ndarray, halves: Halves) -> np.ndarray:
    """Weights, at most 1 in size, that predict the blend of functions that the features predict best."""
    inputs = features.astype(np.float32)
    for rows in halves.subspaces:
        inputs[rows] -= inputs[rows].mean(axis=0)
    votes = halves.centred()
    blend = np.linalg.svd(inputs.T @ votes, full_matrices=False).Vh[0]
    direction = lsqr(inputs, votes @ blend, damp=RIDGE, atol=1e-3, btol=1e-3)[0]
    return direction / max(np.abs(direction).max(), 1e-30)


# The learners of each class, plainest first.
LEARNERS: dict[str, tuple[Learner, ...]] = {
    "schemata": (learn_schema,),
    "linear": (learn_count, learn_weighted),
    "learned": (learn_schema, learn_count, learn_weighted),
}
