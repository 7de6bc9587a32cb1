"""Print the CPU seconds that CartAGen's building agents take for one building of a town.

CartAGen is under a copyleft licence and is no dependency: speed.py runs this in an environment of its own.
Its agents shape each building alone, so a sample stands for the town. Reading and writing are not counted.
"""

import sys
import time

import cartagen
import geopandas as gpd

SAMPLE = 2_000


def main(path: str, layer: str, scale: str) -> None:
    mm = float(scale) / 1000
    buildings = gpd.read_file(path, layer=layer).explode()
    buildings = buildings[buildings.is_valid & (buildings.area > 0)]
    buildings = buildings.sample(min(SAMPLE, len(buildings)), random_state=0)
    start, failures = time.process_time(), 0
    for _, feature in buildings.iterrows():
        agent = cartagen.BuildingAgent(feature)
        agent.clean()  # Without this, agents share one list of constraints and the time is quadratic.
        agent.constraints.extend(
            [
                cartagen.BuildingSizeConstraint(agent, 1, min_area=0.16 * mm**2, area_threshold=25),
                cartagen.BuildingGranularityConstraint(agent, 1, min_length=0.2 * mm),
                cartagen.BuildingSquarenessConstraint(agent, 1),
            ]
        )
        try:
            cartagen.run_agents([agent])
        except Exception:
            failures += 1
    if failures > len(buildings) / 20:
        raise SystemExit(f"CartAGen failed on {failures} of {len(buildings)} buildings")
    print((time.process_time() - start) / len(buildings))


if __name__ == "__main__":
    main(*sys.argv[1:])
