import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import geopandas as gpd
import numpy as np
import psutil
import pyarrow as pa
import pytest
import shapely
from hostile_towns import hostile_town
from small_towns import DATA, layer, run_generalise

from agentgen import InputError, RunError, generalise, read_town
from agentgen.running.workers import Workers
from agentgen.spool import Spool

KOTKA = DATA / "kotka"
LAYERS = ("buildings", "lineage", "built_up", "groups")


@pytest.fixture(scope="module")
def town():
    return read_town(KOTKA, spec={"attributes": {"id": "list"}})


@pytest.fixture(scope="module")
def whole(town):
    return generalise(town, scale=50_000, keep_trees=True)


def assert_identical(result, expected):
    for name in LAYERS:
        assert getattr(result, name).equals(getattr(expected, name)), name


def on_drawing(action):
    """A progress callback that acts once, as soon as some of the town is drawn."""
    pending = [action]

    def progress(stage, done, total):
        if stage == "drawing" and done > 0.7 * total and pending:
            pending.pop()()

    return progress


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("size", [40, 700])
def test_the_partition_size_changes_nothing(town, whole, size, tmp_path):
    result = generalise(town, scale=50_000, partition_size=size, keep_trees=True)
    assert result.summary.partitions > 2
    assert_identical(result, whole)
    result.write_trees(tmp_path / "parts")
    whole.write_trees(tmp_path / "whole")
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("seed", range(12))
def test_hostile_towns_have_no_seams(seed):
    buildings, roads, scale = hostile_town(seed)
    town = read_town(buildings, roads)
    assert_identical(generalise(town, scale=scale, partition_size=1), generalise(town, scale=scale))


def test_built_up_blocks_that_share_corners_keep_their_order():
    roads = [shapely.LineString([(at, 0), (at, 120)]) for at in range(0, 121, 30)]
    roads += [shapely.LineString([(0, at), (120, at)]) for at in range(0, 121, 30)]
    blocks = [shapely.box(x + 3, y + 3, x + 27, y + 27) for x in range(0, 120, 30) for y in range(0, 120, 30)]
    town = read_town(layer(blocks), layer(roads))
    result = generalise(town, scale=100_000, partition_size=3)
    assert len(result.built_up) == 16
    assert_identical(result, generalise(town, scale=100_000))


def test_open_country_is_cut_between_hamlets():
    corners = [(1000 * hamlet + 9 * k, 7 * (k % 3)) for hamlet in range(5) for k in range(10)]
    town = read_town(layer([shapely.box(x, y, x + 6, y + 6) for x, y in corners]))
    result = generalise(town, scale=25_000, partition_size=10)
    assert result.summary.partitions == 5
    assert_identical(result, generalise(town, scale=25_000))


def test_reading_and_writing_in_small_batches_through_files_changes_nothing(whole, tmp_path, monkeypatch):
    for module in ("reading.formats", "running.assembly", "running.lineage"):
        monkeypatch.setattr(f"agentgen.{module}.BATCH_ROWS", 300)
    result = generalise(KOTKA, scale=50_000, spec=whole.spec, partition_size=500, work_folder=tmp_path)
    assert len(result.town.footprint_spool.starts) == 8
    assert_identical(result, whole)


def test_a_spool_returns_rows_in_the_order_asked(tmp_path):
    spool = Spool(pa.schema({"n": pa.int64()}), tmp_path)
    for numbers in ([0, 1, 2], [], [3, 4]):
        spool.append(pa.table({"n": numbers}, spool.schema))
    assert spool.take(np.array([4, 0, 3, 0]))["n"].to_pylist() == [4, 0, 3, 0]


def test_several_workers_change_nothing(whole, monkeypatch):
    monkeypatch.setattr("agentgen.reading.formats.BATCH_ROWS", 300)
    monkeypatch.setattr("agentgen.reading.town._ROWS_FOR_A_WORKER", 300)  # so that they clean too
    result = generalise(KOTKA, scale=50_000, spec=whole.spec, partition_size=300, workers=2)
    assert result.summary.workers == 2
    assert_identical(result, whole)


def test_a_small_town_starts_no_workers(town):
    assert generalise(town, scale=50_000, partition_size=300).summary.workers == 1
    assert generalise(town, scale=50_000, workers=64).summary.workers == 1


def test_a_dead_worker_is_one_error():
    with pytest.raises(RunError, match="worker died"), Workers(2) as workers:
        list(workers.map(os._exit, [1, 1]))


def test_a_stopped_run_resumes_only_with_the_same_input_and_settings(town, whole, tmp_path):
    options = {"partition_size": 300, "work_folder": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        generalise(town, scale=50_000, progress=on_drawing(interrupt), **options)
    resumed = generalise(town, scale=50_000, **options)
    assert 0 < resumed.summary.resumed_partitions < resumed.summary.partitions
    assert_identical(resumed, whole)

    next(tmp_path.glob("*/0/buildings.arrow")).write_bytes(b"torn")
    assert_identical(generalise(town, scale=50_000, **options), whole)

    moved = gpd.read_file(KOTKA / "buildings.shp").translate(0.01)
    assert not generalise(moved, KOTKA / "roads.shp", scale=50_000, **options).summary.resumed_partitions
    assert not generalise(town, scale=25_000, **options).summary.resumed_partitions


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_killed_command_leaves_no_output_and_no_workers_and_resumes(tmp_path, stop):
    output, options = tmp_path / "out.gpkg", ["--partition-size", "10"]
    arguments = ["generalise", KOTKA, "-s", "25k", "-o", output, *options, "--workers", "2"]
    with psutil.Popen([sys.executable, "-m", "agentgen", *arguments], stderr=subprocess.PIPE) as process:
        while not any(tmp_path.glob(".*/*/[0-9]*/links.arrow")):
            assert process.poll() is None
            time.sleep(0.002)
        children = process.children()
        process.send_signal(signal.Signals[stop])
        # The pipe closes only once the workers, which share it, have gone too.
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert len(children) >= 2
    assert not output.exists()
    assert run_generalise(KOTKA, output, *options).json["resumed_partitions"] > 0
    assert list(tmp_path.iterdir()) == [output]
    unbroken = generalise(KOTKA, scale=25_000).buildings
    assert gpd.read_file(output, layer="buildings").geometry.to_wkb().equals(unbroken.geometry.to_wkb())


@contextmanager
def dask_cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield cluster.scheduler_address, list(client.run(os.getpid).values())


def test_dask_changes_nothing_even_if_a_worker_is_killed(town, whole):
    with dask_cluster() as (address, workers):
        victim = psutil.Process(workers[0])
        kill = on_drawing(victim.kill)
        result = generalise(town, scale=50_000, partition_size=100, scheduler=address, progress=kill)
        deadline = time.monotonic() + 30
        while victim.is_running():  # until the cluster has noticed
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert_identical(result, whole)


def test_a_scheduler_address_that_makes_no_sense_is_refused():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        generalise(KOTKA, scale=25_000, scheduler="nonsense://")
