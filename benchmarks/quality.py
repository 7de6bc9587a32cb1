"""Generalise towns and measure the maps: uv run python benchmarks/quality.py [TOWN...]"""

import argparse
from pathlib import Path

import pandas as pd

import agentgen

DATA = Path(__file__).parents[1] / "data"
SAMPLES = [DATA / "kotka", DATA / "balzers.gpkg", DATA / "berlin_mitte.gpkg"]


def figures(town: Path, scale: int, rules: str | None) -> dict[str, float | None]:
    result = agentgen.generalise(town, scale=scale, rules=rules)
    findings, summary = agentgen.check(result.buildings, scale=scale, source=town), result.summary
    return {
        "faults": sum(findings.faults.values()),
        **(findings.preservation or {}),
        "forced": 100 * summary.forced_buildings / max(1, summary.buildings_out),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("towns", nargs="*", type=Path, default=SAMPLES)
    parser.add_argument("--scale", type=int, nargs="+", default=[25_000, 50_000])
    parser.add_argument("--rules")
    arguments = parser.parse_args()
    for scale in arguments.scale:
        rows = {town.stem: figures(town, scale, arguments.rules) for town in arguments.towns}
        table = pd.DataFrame.from_dict(rows, orient="index").astype(float)
        table.loc["mean"] = table.mean()
        print(f"1:{scale:,}\n{table.round(3).to_string(na_rep='')}\n")


if __name__ == "__main__":
    main()
