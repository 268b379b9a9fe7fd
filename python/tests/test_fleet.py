"""Many robots with sensors, and queries in environments."""

import pickle
import warnings

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from standoff import InputWarning, Mount, Robot, Scene, Sensor, Shape, to_matrix, to_scalar_first
from test_robot import poses_of


def test_each_robot_sees_what_it_would_alone(arm, room, lidar):
    floor, joints = room.shape("floor"), poses_of(arm, 6)
    bases = np.hstack([np.linspace([0, 0, 1], [0.2, 0, 1], 6), Rotation.random(6, rng=1).as_quat()])
    room.remove("ball")
    fleet, mount = room.add_robot(arm, range(6)), Mount(lidar, "palm", [0, 0, 0.02], ignore="palm")
    fleet.set_poses(joints, to_scalar_first(bases), scalar_first=True)
    out = np.empty((6, *lidar.shape), np.float32)
    assert fleet.scan(mount, out=out) is out
    for picture, pose, base in zip(out, joints, bases, strict=True):
        alone = arm.scene(pose, base=base)
        alone.add(floor, [0, 0, -0.5])
        place = to_matrix(alone.poses("palm")) @ to_matrix([0, 0, 0.02])
        assert_allclose(picture, alone.scan(lidar, place, ignore="palm"), rtol=1e-3)
    with pytest.raises(ValueError, match="joints, row 4"):
        fleet.set_poses(np.where(np.arange(6)[:, None] == 4, np.nan, joints))
    assert np.isin(fleet.scan_hits(mount).body, fleet.bodies).any()


def test_mounts_can_be_optical_or_level(arm):
    fleet, camera = Scene().add_robot(arm, [3]), Sensor.camera(4, 4, 1)
    tilt = Rotation.from_euler("ZYX", [0.7, 0.3, -0.2])
    fleet.set_poses([0] * 5, tilt)
    optical = to_matrix(fleet.sensor_poses(Mount(camera, "base", optical=True)))[0, :3, :3]
    assert_allclose(optical[:, [0, 2]].T, tilt.apply([[0, 0, 1], [0, -1, 0]]), atol=1e-6)
    level = to_matrix(fleet.sensor_poses(Mount(camera, "base", [1, 0, 2], yaw_only=True)))[0]
    assert_allclose(level[:3, 3], [np.cos(0.7), np.sin(0.7), 2], atol=1e-6)
    assert_allclose(level[:3, :3], Rotation.from_euler("z", 0.7).as_matrix(), atol=1e-6)


def test_a_sensor_inside_a_body_says_so(arm, room, lidar):
    fleet = room.add_robot(arm, range(2))
    with pytest.warns(InputWarning, match="inside the link 'palm'"):
        fleet.scan(Mount(lidar, "palm", [0, 0, 0.02]))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fleet.scan(Mount(lidar, "palm", [0, 0, 0.02], ignore="palm"))
    fleet.set_poses([0] * 5, [[0, 0, 0], [3, 0, 0]])
    with pytest.warns(InputWarning, match="robot 1 is inside the body 'ball'"):
        fleet.scan(Mount(lidar, "palm", [0.1, 0, 0]))


def test_every_query_takes_an_environment(room):
    room.add(Shape.sphere(0.5), [[1, 0, 1], [1.75, 0, 1]], environment=[0, 1], layers=5)
    own = {"environment": [-1, 0, 1]}
    assert_allclose(room.cast([0, 0, 1], [1, 0, 0], **own).distance, [2, 0.5, 1.25])
    assert_allclose(room.cast([0, 0, 1], [1, 0, 0], mask=2, **own).distance, [2, 2, 2])
    assert room.any_hit([0, 0, 1], [1, 0, 0], 1, **own).tolist() == [False, True, False]
    near = room.closest([0, 0, 1], **own)
    assert near.body.tolist() == [0, 2, 0] and near.point[1].tolist() == [0.5, 0, 1]
    assert room.closest([0, 0, 1], environment=0).distance == 0.5
    assert room.contains([1, 0, 1], **own).tolist() == [False, True, False]
    assert room.contacts(environment=0).bodies.tolist() == [[0, 1]]
    assert room.pairs(environment=1, mask=6).tolist() == [[1, 3]]


def test_out_is_filled_or_refused(room):
    hits = room.cast([[0, 0, 1], [0, 0, 2]], [0, 0, -1], fields=["distance"])
    distances = hits.distance
    assert room.cast([[0, 0, 3], [0, 0, 4]], [0, 0, -1], out=hits) is hits
    assert_array_equal(distances, [3, 4])
    with pytest.raises(ValueError, match="out: expected"):
        room.closest([0, 0, 1], out=hits)
    with pytest.raises(ValueError, match="out: expected"):
        room.contains([[0, 0, 1]] * 2, out=np.empty(4, bool)[::2])


def test_a_mesh_takes_new_vertices():
    cube = trimesh.creation.box([2, 2, 2])
    scene = Scene(cube.vertices, cube.faces)
    scene.set_shape(0, scene.shape(0).with_vertices(3 * cube.vertices))
    assert scene.cast([9, 0.1, 0.2], [-1, 0, 0]).distance == 6
    with pytest.raises(ValueError, match="vertices"):
        scene.shape(0).with_vertices(cube.vertices[1:])


def test_a_blind_zone_hides_what_is_behind_it(room):
    ahead, places = Sensor.from_directions([[1, 0, 0]], blind_zone=0.5), [[0, 0, 1], [1.8, 0, 1]]
    assert room.scan(ahead, places).ravel().tolist() == [2, -np.inf]
    camera = Sensor.camera(3, 3, 1.5, depth=True, depth_limits=(0.5, 2.1))
    down = Rotation.from_euler("y", np.pi / 2).as_quat()
    assert_allclose(
        room.scan(camera, [[-9, 0, height, *down] for height in (0.4, 2, 2.2)])[:, 0, 0],
        [-np.inf, 2, np.inf],
        rtol=1e-5,
    )


@pytest.mark.filterwarnings("ignore::standoff.FileWarning")
def test_visual_shapes_and_mjcf(tmp_path):
    urdf = """<robot name="r"><link name="body"><visual><geometry><sphere radius="0.3"/></geometry></visual>
        <collision><geometry><sphere radius="0.5"/></geometry></collision></link></robot>"""
    mjcf = """<mujoco><worldbody><body name="body" pos="0 0 1"><joint name="lift" type="slide" axis="0 0 1"/>
        <geom size="0.25"/></body></worldbody></mujoco>"""
    scene = Scene()
    scene.add_robot(Robot.load(urdf), [0])
    scene.add_robot(Robot.load(urdf, visuals="only", exact=True), [1])
    scene.add_robot(Robot.load(mjcf), [2]).set_poses({"lift": 0.5})
    assert_allclose(scene.cast([0, 0, 3], [0, 0, -1], environment=[0, 1, 2]).point[:, 2], [0.5, 0.3, 1.75], atol=1e-5)
    floating = mjcf.replace('<joint name="lift" type="slide" axis="0 0 1"/>', "<freejoint/>")
    robot, floor = pickle.loads(pickle.dumps(Robot.load(floating))), Scene()
    floor.add(Shape.box([9, 9, 1]), [0, 0, -1])
    assert_allclose([robot.clearance([], scene=floor, base=base).value for base in (None, [0, 0, 2])], [0.75, 1.75])
    assert robot.scene([]).poses("body")[2] == robot.link_pose([], "body")[2] == 1
    robot.bake(tmp_path / "ball.standoff")
    fleet = scene.add_robot(Robot.load(tmp_path / "ball.standoff"), [3])
    fleet.set_poses([])
    assert scene.poses(fleet.bodies)[0, 0, 2] == 1
