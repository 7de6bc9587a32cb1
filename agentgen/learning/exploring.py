"""Explore the full state trees of groups, a batch at a time, here or on workers."""

from collections.abc import Iterator
from functools import partial

from agentgen.agents.problem import GroupProblem
from agentgen.learning.groups import GroupSet
from agentgen.progress import Progress
from agentgen.running.workers import Workers
from agentgen.structure.groups import Groups
from revision.exploration import explore
from revision.forest import Forest
from revision.rulebase import Criteria
from revision.space import StateSpace

_BATCH = 25
"""Groups whose geometry, in every state, is held at once."""
_WORTH_SHARING = 150
"""With fewer groups, starting worker processes takes longer than it saves."""


def explore_groups(
    groups: GroupSet, criteria: Criteria, cap: int, workers: Workers, progress: Progress
) -> Iterator[Forest]:
    """Yield the trees of all the groups, in order."""
    each = map if workers.is_automatic and len(groups) < _WORTH_SHARING else workers.map
    done = 0
    progress("exploring", done, len(groups))
    for forest in each(partial(_explore, criteria=criteria, cap=cap), groups.batches(_BATCH)):
        done += len(forest)
        progress("exploring", done, len(groups))
        yield forest


def _explore(groups: Groups, criteria: Criteria, cap: int) -> Forest:
    space = StateSpace(GroupProblem(groups))
    explore(space, criteria, cap=cap)
    return space.forest
