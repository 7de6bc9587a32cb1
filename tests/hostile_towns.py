"""Seeded towns of hostile geometry. For a long run: uv run python tests/hostile_towns.py 10000"""

import sys

import numpy as np
import shapely
from shapely import affinity
from small_towns import faults, layer

import agentgen

SCALES = (10_000, 25_000, 50_000, 100_000)


def _box(rng):
    return shapely.box(0, 0, *rng.uniform(2, 30, 2))


def _circle(rng):
    return shapely.Point(0, 0).buffer(rng.uniform(1, 40), quad_segs=int(rng.choice([2, 16, 600])))


def _staircase(rng):
    outline, pixel = affinity.rotate(_box(rng), rng.uniform(0, 90)), rng.choice([0.5, 1, 2.5])
    xy = np.round(shapely.get_coordinates(outline.segmentize(pixel / 2)) / pixel) * pixel
    return shapely.Polygon(np.column_stack([np.repeat(xy[:, 0], 2)[1:], np.repeat(xy[:, 1], 2)[:-1]]))


def _terrace(rng):
    width, depth, miss = rng.uniform(4, 9), rng.uniform(6, 14), rng.choice([0, 0.01, -0.01, 0.3])
    return [
        shapely.box(k * (width + miss), 0, k * (width + miss) + width, depth)
        for k in range(rng.integers(2, 25))
    ]


def _courtyard(rng):
    side, wall = rng.uniform(20, 120), rng.uniform(0.5, 9)
    ring = shapely.box(0, 0, side, side).difference(shapely.box(wall, wall, side - wall, side - wall))
    return [ring, affinity.translate(_box(rng), side / 3, side / 3)]


def _star(rng):
    count = rng.integers(5, 40)
    tips = rng.uniform(1, 60, count) * np.exp(2j * np.pi * np.arange(count) / count)
    return shapely.Polygon(np.column_stack([tips.real, tips.imag]))


def _comb(rng):
    tooth = rng.uniform(0.2, 8)
    teeth = [shapely.box(2 * k * tooth, 0, (2 * k + 1) * tooth, rng.uniform(5, 50)) for k in range(8)]
    return shapely.union_all([*teeth, shapely.box(0, 0, 15 * tooth, rng.uniform(0.1, 10))])


KINDS = {
    "box": _box,
    "circle": _circle,
    "staircase": _staircase,
    "terrace": _terrace,
    "courtyard": _courtyard,
    "star": _star,
    "comb": _comb,
    "null": lambda rng: None,
    "empty": lambda rng: shapely.Polygon(),
    "scribble": lambda rng: shapely.Polygon(rng.uniform(0, 50, (rng.integers(4, 12), 2))),
    "flat": lambda rng: shapely.Polygon([(0, 0), (10, 0), (20, 0)]),
    "sliver": lambda rng: shapely.box(0, 0, rng.uniform(5, 300), 10.0 ** rng.uniform(-6, 0)),
    "speck": lambda rng: shapely.box(0, 0, *10.0 ** rng.uniform(-3, 0, 2)),
    "spike": lambda rng: shapely.Polygon([(0, 0), (12, 0), (12, 6), (90, 6), (12, 6.001), (12, 12), (0, 12)]),
    "stutter": lambda rng: shapely.Polygon(np.repeat(shapely.get_coordinates(_box(rng)), 3, axis=0)),
    "twins": lambda rng: [_box(rng)] * 2,
    "heap": lambda rng: [affinity.rotate(_box(rng), rng.uniform(0, 90)) for _ in range(5)],
    "chessboard": lambda rng: [shapely.box(9 * k, 9 * (k % 2), 9 * k + 9, 9 * (k % 2) + 9) for k in range(5)],
    "far parts": lambda rng: shapely.MultiPolygon([_box(rng), affinity.translate(_box(rng), 900, 40)]),
    "overlapping parts": lambda rng: shapely.MultiPolygon([_box(rng), affinity.translate(_box(rng), 1, 1)]),
    "stray hole": lambda rng: shapely.Polygon(_box(rng).exterior, [_box(rng).buffer(3, 1).exterior]),
    "collection": lambda rng: shapely.GeometryCollection(
        [shapely.MultiPolygon([_box(rng)]), shapely.LineString([(0, 0), (50, 50)]), shapely.Point(70, 0)]
    ),
    "point": lambda rng: shapely.Point(0, 0),
    "hall": lambda rng: shapely.box(0, 0, *rng.uniform(40, 250, 2)),
}


def hostile_town(seed):
    """Return buildings, roads and a scale. In some towns all lies on a lattice, so that things coincide."""
    rng = np.random.default_rng(seed)
    side, on_lattice = rng.choice([60, 200, 500]), rng.random() < 0.3

    def places(count):
        xy = rng.uniform(0, side, (count, 2))
        return np.round(xy, -1) if on_lattice else xy

    shapes, kinds = [], []
    for kind in ["box", *rng.choice(list(KINDS), rng.integers(0, 25))]:
        made, angle, [place] = KINDS[kind](rng), 0 if on_lattice else rng.uniform(0, 360), places(1)
        for shape in made if isinstance(made, list) else [made]:
            shapes.append(shape and affinity.translate(affinity.rotate(shape, angle, origin=(0, 0)), *place))
            kinds.append(kind)
    roads = [shapely.LineString(places(rng.integers(2, 5))) for _ in range(rng.integers(0, 7))]
    return layer(shapes, kind=kinds), layer([*roads, *roads[:1], None]), int(rng.choice(SCALES))


def faults_in_town(seed):
    buildings, roads, scale = hostile_town(seed)
    return faults(agentgen.generalise(buildings, roads, scale=scale))


def main(count, first=0):
    failures = 0
    for seed in range(first, first + count):
        try:
            found = faults_in_town(seed)
        except Exception as error:
            found = [repr(error)]
        if found:
            failures += 1
            print(f"seed {seed}: {', '.join(found)}", flush=True)
    print(f"{failures} of {count} towns have faults")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
