"""Meshes, pictures, and other libraries' habits."""

import io

import matplotlib.image
import numpy as np
import pytest
import standoff
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import RigidTransform, Rotation
from standoff import Scene, Sensor, Shape
from test_robot import post


def reds(png):
    red, green, _ = np.moveaxis(matplotlib.image.imread(io.BytesIO(png)), -1, 0)
    return red > 3 * green


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (Shape.box([1, 2, 3]), 48),
        (Shape.sphere(1), 4 / 3 * np.pi),
        (Shape.cone(1, 1.5), np.pi),
        (Shape.torus(2, 0.5), np.pi**2),
        (Shape.hull([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]]), 1),
        (Shape.compound([Shape.cylinder(1, 1)] * 2, [[0, 0, 0], [5, 0, 0]]), 4 * np.pi),
    ],
)
def test_a_shape_gives_a_closed_mesh(shape, volume):
    mesh = trimesh.Trimesh(*shape.to_mesh(), process=False)
    assert mesh.is_watertight and 0.98 * volume < mesh.volume < 1.0001 * volume
    assert_allclose(mesh.bounds, shape.bounds, atol=1e-3)


def test_a_picture_marks_only_the_pair_at_fault(arm, tmp_path):
    view = {"scene": post(), "size": (120, 80)}
    assert not reds(arm.draw([0, 0, 0, 0, 0.02], **view)).any()
    arm.draw([0, 1, 0.3, 0, 0.02], tmp_path / "hit.png", **view)
    assert 0.01 < reds((tmp_path / "hit.png").read_bytes()).mean() < 0.3
    with pytest.raises(ValueError, match="must end in"):
        arm.draw([0] * 5, tmp_path / "hit.jpg")


def test_a_marked_body_is_where_the_camera_sees_it(room):
    red = reds(room.draw(mark="ball", size=(101, 101), at=[-3, 0, 1], look_at=[3, 0, 1]))
    radius = 50.5 * np.tan(np.arcsin(1 / 6)) / np.tan(np.pi / 6)
    assert red[50, 50] and abs(red.sum() / (np.pi * radius**2) - 1) < 0.05


@pytest.mark.parametrize("ending", ["glb", "gltf"])
def test_gltf_opens_in_trimesh(room, tmp_path, ending):
    room.draw(tmp_path / f"room.{ending}", mark="ball")
    read = trimesh.load(tmp_path / f"room.{ending}")
    place, name = read.graph["ball"]
    assert_allclose(place[:3, 3], [3, 1, 0], atol=1e-6)
    assert_allclose(read.bounds, [[-50, -1, -50], [50, 2, 50]], atol=1e-4)
    red, green, _, _ = read.geometry[name].visual.material.baseColorFactor
    assert red > 3 * green


def test_poses_in_other_forms():
    turns, places = Rotation.random(5, rng=1), np.arange(15.0).reshape(5, 3)
    transforms, scene = RigidTransform.from_components(places, turns), Scene()
    scalar_first = np.hstack([places, turns.as_quat(scalar_first=True)])
    for given, options in [(transforms, {}), (list(transforms), {}), (scalar_first, {"scalar_first": True})]:
        bodies = scene.add(Shape.sphere(1), given, **options)
        assert_allclose(standoff.to_matrix(scene.poses(bodies)), transforms.as_matrix(), atol=1e-6)
    assert_allclose(scene.poses(bodies, scalar_first=True), scalar_first, atol=1e-6)
    assert_array_equal(standoff.to_scalar_first(standoff.from_scalar_first(scalar_first)), scalar_first)
    with pytest.raises(ValueError, match="3 x 3 rotation"):
        scene.add(Shape.sphere(1), turns[0].as_matrix())
    assert len(scene.add(Shape.sphere(1), places[:3])) == 3 and standoff.__version__[0].isdigit()


def test_intrinsics_can_be_a_matrix():
    listed, matrix = [50, 60, 20, 10], [[50, 0, 20], [0, 60, 10], [0, 0, 1]]
    assert_array_equal(*(Sensor.camera(40, 20, intrinsics=form).rays()[1] for form in (listed, matrix)))
    with pytest.raises(ValueError, match="intrinsics"):
        Sensor.camera(40, 20, intrinsics=np.transpose(matrix))


def test_a_name_works_wherever_an_index_does(room, lidar):
    room.set_poses("ball", [4, 0, 1])
    assert_array_equal(room.poses(["ball", 0])[:, 0], [4, 0])
    assert_array_equal(room.scan(lidar, [0, 0, 1], ignore="ball"), room.scan(lidar, [0, 0, 1], ignore=1))
    room.set_shape("ball", Shape.sphere(0.5))
    assert_allclose(room.cast([0, 0, 1], [1, 0, 0]).distance, 3.5)
    room.remove("ball")
    with pytest.raises(ValueError, match="there is no body 'ball'"):
        room.shape("ball")
