"""Time and memory of agentgen. Needs Linux or macOS, and an otherwise idle machine.

towns     each town against the yardstick and CartAGen, on one worker
scaling   the towns side by side: 100,000 against a million buildings, and one core against all
shapes    a long terrace and a field of huts, each against one ten times its size
commands  start-up, the first run, and every command and the Python API
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import geopandas as gpd
import pyogrio
import speed_towns
from speed_measuring import Cost, best_of, measure

from agentgen import cli, read_town
from agentgen.running import collect_garbage_seldom

HERE = Path(__file__).parent
SAMPLES = [HERE.parent / "data" / name for name in ("kotka", "balzers.gpkg", "berlin_mitte.gpkg")]
SCALES = (25_000, 50_000)
CARTAGEN = "cartagen==1.4.2"
REPEATS = 3


def generalising(town: Path, folder: Path, scale: int, *options: object) -> list[object]:
    output = ["-o", folder / "out.gpkg", "--overwrite", "--progress", "json"]
    return ["-m", "agentgen", "generalise", town, "--scale", scale, *output, *options]


def warm_up(folder: Path) -> None:
    measure(*generalising(SAMPLES[0], folder, SCALES[1]))


def least_cpu_s(job: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def job_s(command: list[object]) -> float:
    """The CPU time of a command without its start-up: like the yardstick, it is run again in this process."""

    def job() -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            cli.app([str(word) for word in command[2:]], standalone_mode=False)

    return least_cpu_s(job)


def buildings_of(town: Path) -> tuple[Path, str]:
    return town / "buildings.shp" if town.is_dir() else town, "buildings"


def count(town: Path) -> int:
    path, layer = buildings_of(town)
    return pyogrio.read_info(path, layer=layer)["features"]


def yardstick_s(town: Path, folder: Path) -> float:
    """The CPU time in which GeoPandas reads the buildings, simplifies them and writes a GeoPackage."""
    path, layer = buildings_of(town)

    def job() -> None:
        (folder / "yardstick.gpkg").unlink(missing_ok=True)
        frame = gpd.read_file(path, layer=layer)
        frame.geometry = frame.simplify(5)
        frame.to_file(folder / "yardstick.gpkg")

    return least_cpu_s(job)


def cartagen_s(town: Path, scale: int) -> float:
    script = [HERE / "speed_cartagen.py", *buildings_of(town), scale]
    command = [
        "uv",
        "run",
        "--quiet",
        "--isolated",
        "--no-project",
        "--with",
        CARTAGEN,
        "python",
        "-W",
        "ignore",
    ]
    output = subprocess.run(
        [*command, *map(str, script)], stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    return float(output.split()[-1]) * count(town)


def show(label: str, cost: Cost, stages: bool) -> None:
    print(f"{label:<44}{cost}", flush=True)
    for stage, part in cost.stages.items() if stages else ():
        print(f"    {stage:<40}{part}")


def towns(options: argparse.Namespace, folder: Path) -> None:
    collect_garbage_seldom()  # as the command does; it helps the yardstick too
    warm_up(folder)
    for town in options.town:
        for scale in SCALES:
            command = generalising(town, folder, scale, "--workers", 1)
            cost, yardstick, net_s = measure(*command), yardstick_s(town, folder), job_s(command)
            show(f"{town.stem}, {count(town):,} buildings, 1:{scale:,}", cost, options.stages)
            verdict = (
                f"    {count(town) / net_s:,.0f} a CPU second; {net_s / yardstick:.1f} times the yardstick"
            )
            if not options.no_cartagen:
                verdict += f"; {cartagen_s(town, scale) / net_s:.1f} times as fast as CartAGen"
            print(verdict, flush=True)


def scaling(options: argparse.Namespace, folder: Path) -> None:
    warm_up(folder)
    small = speed_towns.side_by_side(folder / "small.gpkg", options.town, options.buildings // 10)
    large = speed_towns.side_by_side(folder / "large.gpkg", [small], 10 * read_town(small).source_row.size)
    for scale in SCALES:
        costs = []
        for town, workers in ((small, []), (large, []), (large, ["--workers", 1])):
            costs.append(best_of(2, *generalising(town, folder, scale, *workers)))
            cores = "one core" if workers else f"{os.cpu_count()} cores"
            show(f"{count(town):,} buildings, 1:{scale:,}, {cores}", costs[-1], options.stages)
        print(f"    ten times the buildings: {costs[1].wall_s / costs[0].wall_s:.1f} times the wall time")
        print(f"    all cores: {costs[2].wall_s / costs[1].wall_s:.2f} times as fast as one")


def shapes(options: argparse.Namespace, folder: Path) -> None:
    warm_up(folder)
    for make, size in ((speed_towns.terrace, 5_000), (speed_towns.huts, 50_000)):
        costs = []
        for buildings in (size, 10 * size):
            town = make(folder / f"{make.__name__}{buildings}.gpkg", buildings)
            costs.append(measure(*generalising(town, folder, SCALES[0], "--workers", 1)))
            show(f"{make.__name__}, {buildings:,} buildings", costs[-1], options.stages)
        cpu, memory = costs[1].cpu_s / costs[0].cpu_s, costs[1].peak_mb / costs[0].peak_mb
        print(f"    ten times the size: {cpu:.1f} times the CPU time, {memory:.1f} times the memory")


def commands(options: argparse.Namespace, folder: Path) -> None:
    town, agentgen, result = options.town[0], ["-m", "agentgen"], folder / "out.gpkg"
    first_run = generalising(town, folder, SCALES[0])
    show("first run, compiling", measure(*first_run, env={"NUMBA_CACHE_DIR": str(folder)}), options.stages)
    imports = best_of(REPEATS, "-c", "import geopandas, numba")
    show("import geopandas, numba", imports, False)
    jobs: dict[str, list[object]] = {"--help": [*agentgen, "--help"]}
    for scale in SCALES:
        at_scale = [town, "--scale", scale]
        jobs |= {
            f"generalise, 1:{scale:,}": generalising(town, folder, scale),
            f"Python API, 1:{scale:,}": [
                "-c",
                f"import agentgen; agentgen.generalise({str(town)!r}, scale={scale}).buildings",
            ],
            f"generalise --report, 1:{scale:,}": generalising(
                town, folder, scale, "--report", folder / "r.html"
            ),
            f"check, 1:{scale:,}": [*agentgen, "check", result, "--scale", scale, "--source", town],
            f"compare, 1:{scale:,}": [
                *agentgen,
                "compare",
                *at_scale,
                "--rules",
                "basic",
                "--rules",
                "expert",
            ],
            f"revise, 1:{scale:,}": [
                *[*agentgen, "revise", *at_scale, "--rules", "expert"],
                *["-o", folder / "revised.toml", "--overwrite"],
            ],
        }
    jobs["encoding extract"] = [*agentgen, "encoding", "extract", "--domain", "counting"]
    for label, command in jobs.items():
        cost = best_of(2, *command)
        show(label, cost, options.stages and len(cost.stages) > 1)
        print(f"    {cost.wall_s / imports.wall_s:.1f} times the import")


def main() -> None:
    parts = {part.__name__: part for part in (towns, scaling, shapes, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("town", nargs="*", type=Path, default=SAMPLES, help="default: the sample towns")
    parser.add_argument("--stages", action="store_true", help="give the figures by stage too")
    parser.add_argument("--no-cartagen", action="store_true")
    parser.add_argument("--buildings", type=int, default=1_000_000, help="the larger size for scaling")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](options, Path(folder))


if __name__ == "__main__":
    main()
