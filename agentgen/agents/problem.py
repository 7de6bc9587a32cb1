"""Group agents as a problem for the action cycle."""

import numpy as np

from agentgen import extension
from agentgen.agents.drawings import Drawings, Scene, as_surveyed
from agentgen.agents.survey import MEASURES, survey
from agentgen.geometry.ragged import to_polygons
from agentgen.structure.groups import Groups
from revision.problem import States
from revision.space import with_room


class GroupProblem:
    """Keeps every state that it has made. A handle is a state's number, and the roots come first."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        self.scene = Scene(groups.table, groups.sites, groups.points)
        self.schema = extension.schema()
        self._agent = extension.agent()
        roots = as_surveyed(self.scene, groups.structures)
        self._store = [array[:0] for array in roots] + [np.empty((0, len(self.schema.measures)))]
        self._used = [0, 0, 0, 0]
        self._roots = self._add(roots, np.zeros((len(groups), len(self._agent.actions))))

    def roots(self) -> States:
        return self._roots

    def apply(self, action: str, parents: np.ndarray) -> States:
        times = self._store[3][parents, -len(self._agent.actions) :]
        times[:, list(self._agent.actions).index(action)] += 1
        return self._add(self._agent.actions[action].run(self.scene, self.drawings(parents)), times)

    def drawings(self, handles: np.ndarray) -> Drawings:
        return Drawings(self._store[0][handles], self._store[1], self._store[2])

    def polygons(self, handle: int) -> np.ndarray:
        """The buildings of a state, in metres, before the last step."""
        return to_polygons(self.drawings(np.array([handle])).outlines(), self.groups.network.metres_per_mm)

    def measures(self, handles: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.schema.measures, self._store[3][handles].T, strict=True))

    def scores(self, handle: int) -> dict[str, float]:
        """The score of each constraint in a state."""
        measures = self.measures(np.array([handle]))
        return {name: float(rule.score(measures)[0]) for name, rule in self._agent.constraints.items()}

    def _add(self, drawings: Drawings, times: np.ndarray) -> States:
        surveyed = survey(self.scene, drawings).view(np.float64).reshape(-1, len(MEASURES))
        added = [measure.take(self.scene, drawings) for measure in self._agent.measures.values()]
        table = np.column_stack([surveyed, *added, times])
        measures = dict(zip(self.schema.measures, table.T, strict=True))
        constraints = self._agent.constraints.values()
        satisfaction = sum(c.weight * c.score(measures) for c in constraints) / sum(
            c.weight for c in constraints
        )

        handles = np.arange(len(table)) + self._used[0]
        for ranges, base in ((drawings.states, self._used[1]), (drawings.buildings, self._used[2])):
            ranges["start"] += base
            ranges["stop"] += base
        for k, new in enumerate((*drawings, table)):
            start, self._used[k] = self._used[k], self._used[k] + len(new)
            self._store[k] = with_room(self._store[k], start, self._used[k])
            self._store[k][start : self._used[k]] = new
        # Rounding keeps ties between states the same wherever on Earth the town lies.
        return States(handles, np.round(satisfaction, 6), table.astype(np.float32))
