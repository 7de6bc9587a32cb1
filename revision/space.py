"""The states computed so far, which grow on demand."""

import numpy as np

from revision.errors import MissingStateError, RevisionError
from revision.forest import NONE, Forest
from revision.problem import Problem, States

_COLUMNS = ("tree", "parent", "action", "satisfaction", "measures", "handle", "child")


class StateSpace:
    """A forest with room to grow. Only the first `size` rows of each array are in use.

    Made from a problem, it starts with the roots and computes each other state once, when asked.
    Made from a logged forest, it cannot grow.
    """

    def __init__(self, source: Problem | Forest) -> None:
        self.schema = source.schema
        self.problem = None if isinstance(source, Forest) else source
        self.size = 0
        self.tree = np.empty(0, np.int32)
        self.parent = np.empty(0, np.int32)
        self.action = np.empty(0, np.int16)
        self.satisfaction = np.empty(0, np.float64)
        self.measures = np.empty((0, len(self.schema.measures)), np.float32)
        self.handle = np.empty(0, np.int64)
        self.child = np.empty((0, len(self.schema.actions)), np.int32)
        if isinstance(source, Forest):
            states = States(np.arange(len(source.tree)), source.satisfaction, source.measures)
            self._append(states, source.tree, source.parent, source.action)
        else:
            states = source.roots()
            nothing = np.full(len(states.handle), NONE)
            self._append(states, np.arange(len(nothing)), nothing, nothing)
        self.roots = self.forest.roots

    def __len__(self) -> int:
        return len(self.roots)

    @property
    def forest(self) -> Forest:
        columns = (self.tree, self.parent, self.action, self.satisfaction, self.measures)
        return Forest(self.schema, *(column[: self.size] for column in columns))

    def grow(self, parents: np.ndarray, actions: np.ndarray) -> None:
        """Compute these missing children, in one batch for each action."""
        for index, action in enumerate(self.schema.actions):
            batch = np.unique(parents[actions == index])
            if not len(batch):
                continue
            if self.problem is None:
                raise MissingStateError(
                    f"the rules try {action!r} on a state of tree {self.tree[batch[0]]} where the logged "
                    "trees do not, and it cannot be computed from the trees alone"
                )
            states = self.problem.apply(action, self.handle[batch])
            self._append(states, self.tree[batch], batch, np.full(len(batch), index))

    def _append(self, states: States, tree: np.ndarray, parent: np.ndarray, action: np.ndarray) -> None:
        start, end = self.size, self.size + len(parent)
        for name in _COLUMNS if end > len(self.parent) else ():
            setattr(self, name, with_room(getattr(self, name), start, end))
        new = slice(start, end)
        self.tree[new], self.parent[new], self.action[new] = tree, parent, action
        self.handle[new], self.satisfaction[new], self.measures[new] = states
        self._refuse_non_finite(new)
        self.child[new] = NONE
        made = parent != NONE
        self.child[parent[made], action[made]] = np.arange(start, end)[made]
        self.size = end

    def _refuse_non_finite(self, rows: slice) -> None:
        if not np.isfinite(self.satisfaction[rows]).all():
            raise RevisionError("a state's satisfaction is not a finite number")
        if not (finite := np.isfinite(self.measures[rows])).all():
            measure = self.schema.measures[finite.all(axis=0).argmin()]
            raise RevisionError(f"a state's measure {measure!r} is not a finite number")


def with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """The array, or a copy of its used rows with room to spare, so that appending takes linear time."""
    if needed <= len(array):
        return array
    larger = np.empty((max(needed, 2 * used), *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger
