import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from standoff import FileWarning, Scene, Sensor, Shape


@pytest.mark.parametrize("backend", ["scalar", "simd", "gpu"])
def test_rays_meet_closed_forms(room, backend):
    hits = room.cast([0, 0, 1], [[5, 0, 0], [0, 0, -1e-3], [0, 0, 1]], backend=backend)
    assert_allclose(hits.distance, [2, 1, np.inf], atol=1e-5)
    assert_array_equal(hits.body, [1, 0, -1])
    assert_allclose(hits.normal[:2], [[-1, 0, 0], [0, 0, 1]], atol=1e-5)
    assert_allclose(hits.point[0], [2, 0, 1], atol=1e-5)
    assert_array_equal(room.any_hit([0, 0, 1], [1, 0, 0], [1.9, 2.1], backend=backend), [False, True])
    assert room.cast([0, 0, 1], [0, 0, -1], mask=2, backend=backend).body == -1


def test_arrays_broadcast_in_any_type_and_order(room):
    rng = np.random.default_rng(1)
    origins, directions = rng.uniform(1, 4, (70, 1, 3)), rng.normal(size=(300, 3))
    plain = room.cast(np.repeat(origins, 300, 1).reshape(-1, 3), np.tile(directions, (70, 1)), backend="scalar")
    for convert in (np.asarray, np.asfortranarray, np.float32, lambda array: array.astype(">f8"), np.ndarray.tolist):
        hits = room.cast(convert(origins), convert(directions))
        assert hits.point.shape == (70, 300, 3)
        assert_allclose(hits.distance.ravel(), plain.distance, rtol=1e-4)
    assert 0.2 < plain.hit.mean() < 0.8
    assert room.cast(np.empty((0, 3)), [1, 0, 0]).normal.shape == (0, 3)
    only = room.cast(origins, directions, fields=["distance"])
    assert_array_equal(only.distance, hits.distance)
    with pytest.raises(AttributeError, match="not among the fields"):
        _ = only.normal


def test_a_trimesh_goes_straight_in():
    mesh, points = trimesh.creation.icosphere(3), np.random.default_rng(2).uniform(-1.3, 1.3, (500, 3))
    scene, radii = Scene(mesh.vertices, mesh.faces, solid=True), np.linalg.norm(points, axis=1)
    near = scene.closest(points)
    assert_allclose(near.distance, radii - 1, atol=6e-3)
    assert_allclose(trimesh.triangles.closest_point(mesh.triangles[near.triangle], points), near.point, atol=1e-5)
    assert_array_equal(scene.contains(points), near.distance < 0)
    assert_array_equal(Scene(mesh.vertices, mesh.faces).contains(points, winding=True), near.distance < 0)


def test_quaternions_are_scipys_and_matrices_agree(room, lidar):
    turns = Rotation.random(40, random_state=3)
    matrices = np.tile(np.eye(4), (40, 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns.as_matrix(), [0, 1, 2]
    ranges = room.scan(lidar, np.hstack([matrices[:, :3, 3], turns.as_quat()]))
    assert ranges.shape == (40, 3, 64)
    directions = np.einsum("nij,rcj->nrci", turns.as_matrix(), lidar.rays()[1])
    for other in (room.scan(lidar, matrices), room.cast([0, 1, 2], directions).distance):
        assert np.isclose(other, ranges, rtol=1e-3).mean() > 0.999


def test_sensors_and_views(room):
    assert_allclose(room.scan(Sensor.grid(4, 2, 0.1), [0, 0, 2]), np.full((2, 4), 2), atol=1e-5)
    down = [0, 0, 2, *Rotation.from_euler("y", np.pi / 2).as_quat()]
    assert_allclose(room.scan(Sensor.camera(8, 6, intrinsics=[9, 9, 3.5, 2.5], depth=True), down), 2, atol=1e-4)
    assert_allclose(room.scan(Sensor.camera(1100, 1000, 1.0, depth=True), down), 2, atol=1e-4)
    ahead = Sensor.from_directions([[1, 0, 0]], reach=20)
    own = room.add(Shape.sphere(0.5), [1, 0, 1], environment=7)
    hits = room.scan_hits(ahead, [0, 0, 1], ignore=[-1, 1, -1], environment=[-1, -1, 7])
    assert_array_equal(hits.body.ravel(), [1, -1, own])
    assert_array_equal(
        pickle.loads(pickle.dumps(room)).scan_hits(ahead, [0, 0, 1], environment=[-1, 7]).body.ravel(), [1, own]
    )
    swept = room.scan(Sensor.from_directions([[0, 0, -1]] * 100), [0, 0, 1], end_poses=[0, 0, 2])
    assert_allclose(swept[0], np.linspace(1, 2, 100), atol=0.02)


def test_bodies_move_and_meet(room):
    balls = room.add(Shape.sphere(0.5), [[0, 0, 5], [0, 9, 5]])
    assert len(room.pairs()) == 1 and room.cast([0, 0, 3], [0, 0, 1]).body == balls[0]
    room.set_poses(balls, [[0, 20, 5], [0, 20.9, 5]])
    assert room.cast([0, 0, 3], [0, 0, 1]).body == -1
    contacts = room.contacts(0.01)
    assert_array_equal(contacts.bodies, [[0, 1], balls])
    assert_allclose(contacts.value, [0, -0.1], atol=1e-4)
    assert_allclose(contacts.normal[1], [0, 1, 0], atol=1e-4)
    room.remove(1)
    copy = pickle.loads(pickle.dumps(room))
    assert len(copy) == 3 and copy.names == ["floor", None, None, None]
    assert_array_equal(copy.poses(balls), room.poses(balls))


def test_separations_hold_the_truth():
    cube = Shape.hull(trimesh.creation.box([2, 2, 2]).vertices)
    pair = pickle.loads(pickle.dumps(Shape.compound([Shape.sphere(0.5)] * 2, [[0, 0, 0], [5, 0, 0]])))
    places = np.linspace(1.2, 4, 50)
    found = cube.separation(None, pair, places[:, None] * [1, 0, 0])
    assert (found.lower <= places - 1.5).all() and (places - 1.5 <= found.upper).all()
    assert_allclose(found.value, places - 1.5, atol=1e-4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda room: room.cast([0, 0, 0], [[1, 0, 0], [0, 0, 0]]), ValueError, "directions, row 1: .* zero length"),
        (lambda room: room.cast([[0, 0, 0], [0, 1e300, 0]], [1, 0, 0]), ValueError, "origins, row 1: .* infinite"),
        (lambda room: room.cast([0, 0, 0], [1, 0, 0], [1, -1]), ValueError, "reach, row 1"),
        (lambda room: room.cast([0, 0], [1, 0, 0]), ValueError, "origins: the last axis"),
        (lambda room: room.cast(np.ones((2, 3)), np.ones((3, 3))), ValueError, "do not broadcast"),
        (lambda room: room.cast("abc", [1, 0, 0]), TypeError, "origins: expected numbers"),
        (lambda room: room.cast([0, 0, 0], [1, 0, 0], backend="cuda"), ValueError, "backend"),
        (lambda room: room.closest([[0, 0, np.nan]]), ValueError, "points, row 0"),
        (lambda room: room.set_poses([1, 9], [0, 0, 0]), ValueError, "bodies, row 1: there is no body 9"),
        (lambda room: room.set_poses([0, 1], [[0, 0, 9, 0, 0, 0, 1], [0] * 7]), ValueError, "poses, row 1"),
        (lambda room: room.set_poses(1, 2 * np.eye(4)), ValueError, "not a rotation"),
        (lambda room: room.add(Shape.sphere(1), [[0, 0, 0], [np.inf, 0, 0]]), ValueError, "pose, row 1"),
        (lambda room: room.remove([0, 5]), ValueError, "there is no body 5"),
        (lambda room: Shape.mesh(np.eye(3), [[0, 1, 3]]), ValueError, "faces, row 0: there is no vertex 3"),
        (lambda room: Shape.sphere(-1), ValueError, "sphere"),
        (lambda room: Sensor.lidar(0, [0]), ValueError, "."),
        (lambda room: Scene.load("missing.stl"), FileNotFoundError, "missing.stl"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(room, call, error, message):
    before = pickle.dumps(room)
    with pytest.raises(error, match=message):
        call(room)
    assert pickle.dumps(room) == before


def test_files(samples, tmp_path):
    scene = Scene.load(samples / "scene.json")
    scene.bake(tmp_path / "cell.standoff")
    assert Scene.load(tmp_path / "cell.standoff").names == scene.names
    (tmp_path / "far.obj").write_text("v 5e6 0 0\nv 5000000.1 0 0\nv 5e6 0.1 0\nf 1 2 3\n")
    with pytest.warns(FileWarning):
        Scene.load(tmp_path / "far.obj")
    assert Scene.load(tmp_path / "far.obj", origin=[5e6, 0, 0]).any_hit([0.02, 0.02, 1], [0, 0, -1])
