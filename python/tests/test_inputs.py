import pickle
import resource
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from standoff import FileWarning, InputWarning, Scene, Sensor, Shape


def test_an_origin_is_kept(tmp_path):
    origin = [500_000.25, 4_000_000.0, 0.0]
    body = '{"shape": "sphere", "radius": 1, "position": [500002.26, 4000000, 0]}'
    (tmp_path / "map.json").write_text(f'{{"version": 1, "bodies": [{body}]}}')
    scene = Scene.load(tmp_path / "map.json", origin=origin)
    scene.bake(tmp_path / "map.standoff")
    for copy in (pickle.loads(pickle.dumps(scene)), Scene.load(tmp_path / "map.standoff", origin=origin)):
        assert_array_equal(copy.origin, origin)
        assert_allclose(copy.closest([0, 0, 0]).distance, 1.01, atol=1e-6)
    with pytest.warns(FileWarning, match=r"origin=\[500000.25,4000000,0\]"):
        Scene.load(tmp_path / "map.standoff")


def test_map_coordinates_are_warned_of(room):
    far = [500_000.01, 4_000_000.1, 0.0]
    for call in (room.closest, lambda at: room.add(Shape.sphere(1), at), lambda at: Shape.cloud([at], 1)):
        with pytest.warns(InputWarning, match="too large for float32"):
            call(far)


def test_a_failed_bake_keeps_the_old_file(room, tmp_path):
    path, limits = tmp_path / "room.standoff", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_bytes(b"old")
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="room.standoff"):
            room.bake(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        room.bake(path)
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


def test_bodies_of_two_environments_never_pair():
    scene = Scene()
    scene.add(Shape.sphere(1), np.zeros((4, 3)), environment=[0, 1, 0, -1])
    for pairs in (scene.pairs(), scene.contacts().bodies):
        assert pairs.tolist() == [[0, 2], [0, 3], [1, 3], [2, 3]]


def test_a_scene_pickles_whole_while_it_is_edited(room):
    done = threading.Event()

    def edit():
        while not done.is_set():
            room.remove(room.add(Shape.sphere(1), [0, 0, 50], name="guest"))

    thread = threading.Thread(target=edit)
    thread.start()
    try:
        copies = [pickle.loads(pickle.dumps(room)) for _ in range(100)]
    finally:
        done.set()
        thread.join()
    assert all(len(copy) == sum(name is not None for name in copy.names) for copy in copies)


def test_messages_use_the_arguments_own_names_and_units():
    with pytest.raises(ValueError, match="`field_of_view` below pi"):
        Sensor.camera(4, 4, 60)
    with pytest.raises(ValueError, match="-pi/2 up to pi/2"):
        Sensor.lidar(4, [15])
