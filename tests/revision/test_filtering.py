"""Six examples and two actions, worked out by hand.

Action 0 has areas 0 and 1, and action 1 has areas 2 and 3. The weights are 3, 1, 2, 2.

    areas   ideal   has priority
    0, 2    0       0
    0, 2    1       0
    0, 3    1       0
    1, 3    1       1
    1, 3    0       1     (twice)
"""

import numpy as np
import pytest

from revision.filtering import MoveFilter
from revision.forest import NONE

AREA = np.array([[0, 2], [0, 2], [0, 3], [1, 3], [1, 3], [1, 3], [1, 2]])
IDEAL = np.array([0, 1, 1, 1, 0, 0, NONE])  # The last state is on no best path, so it is no example.
WEIGHTS = np.array([3, 1, 2, 2, 1])  # No example lies in area 4.
FILTER = MoveFilter(AREA, IDEAL, 5)


def test_true_and_false_positives_and_negatives():
    confusion = FILTER.confusion(WEIGHTS)
    assert confusion.true_positives.tolist() == [1, 0, 0, 1, 0]
    assert confusion.false_positives.tolist() == [2, 0, 0, 2, 0]
    assert confusion.true_negatives.tolist() == [0, 1, 1, 0, 0]
    assert confusion.false_negatives.tolist() == [0, 2, 1, 1, 0]


def test_a_tie_goes_to_the_first_action_and_weight_zero_has_no_priority():
    confusion = FILTER.confusion(np.array([2, 0, 2, 0, 0]))
    assert (confusion.true_positives + confusion.false_positives).tolist() == [3, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("area", "to", "quality"),
    [
        pytest.param(1, 2, 2 / 3, id="A alone: area 3 is not below the new weight"),
        pytest.param(0, 2, 2 / 3, id="B alone: areas 2 and 3 are not above the new weight"),
        pytest.param(0, 1, (2 / 3 * 3 + 1 / 2 * 2 + 1 * 1) / 6, id="B, and C from areas 2 and 3"),
        pytest.param(3, 0, (2 / 3 * 3 + 2 / 3 * 3) / 6, id="B, and C from area 1 but not area 0"),
        pytest.param(2, 4, (1 / 2 * 2 + 2 / 3 * 3) / 5, id="A, and D from area 0"),
        pytest.param(3, 4, (1 * 1 + 2 / 3 * 3) / 4, id="A, and D from area 0 but not area 1"),
        pytest.param(2, 0, np.inf, id="0/0, and area 1 shares no example"),
        pytest.param(4, 5, np.inf, id="no examples"),
    ],
)
def test_marks(area, to, quality):
    assert FILTER.quality(WEIGHTS, np.array([area]), np.array([to]))[0] == pytest.approx(quality)


def test_a_move_is_kept_only_above_the_coefficient():
    moved, to = np.array([2, 3, 4]), np.array([4, 4, 5])
    assert FILTER.keeps(WEIGHTS, moved, to, 0.6).tolist() == [False, True, True]
