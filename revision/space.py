"""The states computed so far, which grow on demand."""

from collections.abc import Iterator

import numpy as np

from revision.errors import MissingStateError, RevisionError
from revision.forest import NONE, Forest
from revision.problem import Problem, States

_COLUMNS = ("tree", "parent", "action", "satisfaction", "measures", "handle", "has_handle", "child")


class StateSpace:
    """A forest with room to grow. Only the first `size` rows of each array are in use.

    Made from a problem, it starts with the roots, or with the problem's `logged` trees, and computes
    each other state once, when asked. Made from a forest alone, it cannot grow.
    """

    def __init__(self, source: Problem | Forest, logged: Forest | None = None) -> None:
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
        self.has_handle = np.empty(0, np.bool_)
        if isinstance(source, Forest):
            self._load(source)
        elif logged is not None:
            self._load(logged)
            self.handle[logged.roots], self.has_handle[logged.roots] = source.roots().handle, True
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
        if self.problem is None:
            raise MissingStateError(
                f"the rules try {list(self.schema.actions)[actions[0]]!r} on a state of tree "
                f"{self.tree[parents[0]]} where the logged trees do not, and the trees alone cannot give it"
            )
        for action, batch, states in self._apply(self.problem, parents, actions):
            self._append(states, self.tree[batch], batch, np.full(len(batch), action))

    def _apply(
        self, problem: Problem, parents: np.ndarray, actions: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, States]]:
        # A logged state is only numbers. Actions are pure, so the problem can make it again.
        if len(logged := parents[~self.has_handle[parents]]):
            for action, batch, states in self._apply(problem, self.parent[logged], self.action[logged]):
                remade = self.child[batch, action]
                self.handle[remade], self.has_handle[remade] = states.handle, True
        for action, name in enumerate(self.schema.actions):
            if len(batch := parents[actions == action]):
                batch = np.unique(batch)
                yield action, batch, problem.apply(name, self.handle[batch])

    def _load(self, forest: Forest) -> None:
        states = States(np.arange(len(forest.tree)), forest.satisfaction, forest.measures)
        self._append(states, forest.tree, forest.parent, forest.action)
        self.has_handle[:] = False

    def _append(self, states: States, tree: np.ndarray, parent: np.ndarray, action: np.ndarray) -> None:
        start, end = self.size, self.size + len(parent)
        for name in _COLUMNS if end > len(self.parent) else ():
            setattr(self, name, with_room(getattr(self, name), start, end))
        new = slice(start, end)
        self.tree[new], self.parent[new], self.action[new] = tree, parent, action
        self.handle[new], self.satisfaction[new], self.measures[new] = states
        self._refuse_non_finite(new)
        self.child[new], self.has_handle[new] = NONE, True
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
