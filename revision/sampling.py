"""Pool the instances of several problems, and draw a representative sample of them."""

import copy
from collections.abc import Sequence

import numpy as np

from revision.problem import Problem, States

_CLUSTERS = 10


class Pool:
    """The instances of one or more problems that share a schema, as one problem."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.schema = problems[0].schema
        self._problems = problems
        roots = [self._tag(problem.roots(), owner) for owner, problem in enumerate(problems)]
        self._roots = States(*map(np.concatenate, zip(*roots, strict=True)))

    def __len__(self) -> int:
        return len(self._roots.handle)

    def take(self, instances: np.ndarray) -> "Pool":
        pool = copy.copy(self)
        pool._roots = States(*(column[instances] for column in self._roots))
        return pool

    def roots(self) -> States:
        return self._roots

    def apply(self, action: str, parents: np.ndarray) -> States:
        if len(self._problems) == 1:
            return self._problems[0].apply(action, parents)
        handles, owners = np.divmod(parents, len(self._problems))
        children = States(*(np.empty((len(parents), *c.shape[1:]), c.dtype) for c in self._roots))
        for owner in np.unique(owners):
            own = owners == owner
            batch = self._tag(self._problems[owner].apply(action, handles[own]), owner)
            for column, values in zip(children, batch, strict=True):
                column[own] = values
        return children

    def _tag(self, states: States, owner: int) -> States:
        return states._replace(handle=states.handle * len(self._problems) + owner)


def representative(measures: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn at random from each cluster of similar rows, in proportion to the cluster's size."""
    from scipy.stats import rankdata
    from sklearn.cluster import KMeans

    # Ranks put counts, areas and shares on one footing, and keep outliers from taking the clusters.
    ranks = rankdata(measures, axis=0)
    clusters = min(_CLUSTERS, len(np.unique(ranks, axis=0)))
    cluster = KMeans(clusters, n_init=1, random_state=rng.integers(2**31)).fit_predict(ranks)
    by_cluster = np.lexsort((rng.random(len(cluster)), cluster))
    evenly_spaced = (np.arange(size) * len(cluster) + rng.integers(len(cluster))) // size
    return np.sort(by_cluster[evenly_spaced])
