import _thread
import multiprocessing
import os
import runpy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import standoff
import standoff.dask
from dask.distributed import Client, LocalCluster, as_completed, futures_of
from numpy.testing import assert_array_equal


def trajectory(count):
    return np.linspace([-4, 0, 1], [1, 3, 2], count)


def test_threads_share_a_scene_that_changes(room, lidar):
    expected, far = room.scan(lidar, trajectory(50), mask=1), room.add(standoff.Shape.sphere(1), [0, 0, 3], layers=4)

    def work(index):
        room.set_poses(far, [index, 0, 3])
        return room.scan(lidar, trajectory(50), mask=1)

    with ThreadPoolExecutor(4) as pool:
        for ranges in pool.map(work, range(40)):
            assert_array_equal(ranges, expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_does_not_hang(room, lidar):
    expected, context = room.scan(lidar, trajectory(500)), multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(
        target=lambda: results.put(np.array_equal(room.scan(lidar, trajectory(500)), expected)), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0 and results.get()


@pytest.fixture
def ctrl_c():
    """A shell starts background jobs with Ctrl-C ignored, and Python then installs no handler for it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_a_long_call(ctrl_c):
    # The timer's thread can run only if the call releases the GIL. Left alone, the call would take many minutes.
    rng = np.random.default_rng(1)
    shell = rng.normal(size=(20_000, 3))
    scene = standoff.Scene()
    scene.add(standoff.Shape.cloud(shell / np.linalg.norm(shell, axis=1, keepdims=True), 1e-3))
    points = np.zeros((5_000_000, 3), np.float32)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        scene.closest(points, fields=["distance"])


def test_a_cluster_gives_one_processs_result_even_if_a_worker_dies(room, lidar, arm):
    poses, joints = trajectory(4000), np.random.default_rng(1).uniform(0, [1, 1, 1, 1, 0.04], (3000, 5))
    ranges = standoff.dask.scan(room, lidar, poses, end_poses=poses + 0.1, chunk=10)
    assert sum(str(key).startswith("standoff-shared") for key in ranges.dask) == 1
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        clearances = standoff.dask.clearance(arm, joints, chunk=500, scene=room, base=[0, 0, 0.1])
        assert_array_equal(clearances.compute(), arm.clearance(joints, scene=room, base=[0, 0, 0.1]).lower)
        victim, running = min(client.run(os.getpid).values()), client.persist(ranges)
        for done, _ in enumerate(as_completed(futures_of(running))):
            if done == 100:
                os.kill(victim, signal.SIGKILL)
                break
        assert_array_equal(running.compute(), room.scan(lidar, poses, end_poses=poses + 0.1))
        assert victim not in client.run(os.getpid, on_error="ignore").values()


@pytest.mark.parametrize("example", ["lidar_picture", "clearance_plot"])
def test_the_examples_write_their_pictures(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{example}.py"))
    assert (tmp_path / f"{example}.png").read_bytes().startswith(b"\x89PNG")
