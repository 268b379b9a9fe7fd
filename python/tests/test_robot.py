import pickle
import warnings

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from standoff import Attached, FileWarning, InputWarning, Robot, Scene, Shape


def poses_of(robot, *shape):
    low, high = np.clip(robot.limits, -3, 3).T
    return np.random.default_rng(1).uniform(low, high, (*shape, len(robot.joints)))


def post():
    scene = Scene()
    scene.add(Shape.box([0.05, 0.05, 0.5]), [0.35, 0, 0.5], name="post")
    return scene


def test_clearance_is_that_of_the_posed_links(arm):
    joints, scene = poses_of(arm, 4, 10), post()
    found = arm.clearance(joints, scene=scene, itself=False)
    assert found.lower.shape == (4, 10) and (found.items[..., 2] == 0).all()
    for pose, value, link in zip(joints[0], found.value[0], found.items[0, :, 0], strict=True):
        links = arm.scene(pose)
        gaps = [
            links.shape(i).separation(links.poses(i), scene.shape(0), scene.poses(0)).value for i in range(len(links))
        ]
        assert_allclose(value, min(gaps), atol=1e-4)
        assert_allclose(gaps[links.names.index(arm.links[link])], value, atol=1e-4)


def test_poses_and_motions_agree_with_clearance(arm):
    joints, around = poses_of(arm, 300), {"scene": post()}
    clear = arm.is_clear(joints, 0.001, **around)
    assert_array_equal(clear, arm.clearance(joints, **around).lower > 0.001)
    start, ends = joints[clear][0], joints[:60]
    turning = {**around, "continuous": "direct"}
    paths, shares = arm.is_motion_clear(start, ends, **turning), arm.clear_until(start, ends, **turning)
    assert 0.1 < paths.mean() < 0.9 and 0.1 < clear.mean() < 0.95
    assert_array_equal(paths, shares == 1)
    along = start + np.linspace(0, 1, 100)[:, None, None] * shares[:, None] * (ends - start)
    assert arm.is_clear(along, **around).all()


def test_attachments_excuses_and_the_base(arm):
    joints, scene = [0, 0, 0, 0, 0.02], post()
    tip = arm.link_pose(joints, "palm", base=[0, 0, 1])
    assert_allclose(tip[:3], arm.link_pose(joints, "palm")[:3] + [0, 0, 1], atol=1e-6)
    tool = Attached("turret", Shape.sphere(0.02), [0.35, 0, 0.3])
    assert arm.is_clear(joints, scene=scene) and not arm.is_clear(joints, scene=scene, attached=[tool])
    assert arm.is_clear(joints, scene=scene, attached=[tool], excuse=[(tool, "post")])
    assert not arm.is_clear(joints, scene=scene, base=[0.35, 0, 0])


def test_robots_pickle_and_bake(arm, tmp_path):
    joints = poses_of(arm, 20)
    for ending in ("standoff", "rs", "h"):
        arm.bake(tmp_path / f"arm.{ending}")
    for copy in (pickle.loads(pickle.dumps(arm)), Robot.load(tmp_path / "arm.standoff")):
        assert_array_equal(copy.clearance(joints).lower, arm.clearance(joints).lower)
    assert "ARM_LINK_PALM" in (tmp_path / "arm.h").read_text()


def test_bad_joints_are_named(arm):
    joints = poses_of(arm, 5000)
    joints[4321, 2] = np.nan
    for query in (arm.clearance, arm.is_clear):
        with pytest.raises(ValueError, match="joints, row 4321"):
            query(joints)
    with pytest.raises(ValueError, match="joints: the last axis must have length 5"):
        arm.clearance([0, 0])
    with pytest.raises(ValueError, match="there is no link 'elbow room'"):
        arm.is_clear(joints[0], excuse=[("elbow room", 0)])


def pendulum(folder, kind, **options):
    """A ball of radius 0.1, at 1 along X from a joint of this kind."""
    (folder / "r.urdf").write_text(f"""<robot name="r"><link name="world"/>
        <link name="arm"><collision><origin xyz="1 0 0"/><geometry><sphere radius="0.1"/></geometry></collision></link>
        <joint name="j" type="{kind}"><parent link="world"/><child link="arm"/><axis xyz="0 0 1"/></joint></robot>""")
    with pytest.warns(FileWarning, match="no pairs of links are checked"):
        return Robot.load(folder / "r.urdf", **options)


def ball_at(point):
    scene = Scene()
    scene.add(Shape.sphere(0.1), point)
    return scene


def test_a_base_takes_positions_when_asked(tmp_path, samples):
    assert pendulum(tmp_path, "planar").joints == []
    robot, scene = pendulum(tmp_path, "planar", mobile_base=True), ball_at([2, 4, 0])
    assert robot.joints == ["j/x", "j/y", "j/theta"]
    assert_allclose(robot.clearance([2, 1, np.pi / 2], scene=scene).lower, 1.8, atol=1e-4)
    assert not robot.is_motion_clear([1, 0, 0], [1, 9, 0], scene=scene)
    with pytest.raises(ValueError, match="the base cannot move"):
        Robot.load(samples / "arm.urdf", mobile_base=True)


def test_suspect_positions_are_warned_of(arm, tmp_path):
    with pytest.warns(InputWarning, match="degrees") as caught:
        arm.is_clear([0, 45, 0, 0, 0.02])
    assert caught[0].filename == __file__
    robot, scene = pendulum(tmp_path, "continuous"), ball_at([-1, 0, 0])
    with pytest.warns(InputWarning, match='continuous="short"'):
        assert robot.is_motion_clear([2.8], [-2.8], scene=scene)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert robot.is_motion_clear([2.8], [-2.8], scene=scene, continuous="direct")
        assert not robot.is_motion_clear([2.8], [-2.8], scene=scene, continuous="short")


def test_payloads_are_filled_and_hollow_obstacles_are_named(tmp_path):
    robot, cube = pendulum(tmp_path, "continuous"), trimesh.creation.box([6, 6, 6])
    crate, scene = Shape.mesh(cube.vertices, cube.faces), ball_at([0, 2, 0])
    assert robot.is_clear([0], scene=scene)
    assert not robot.is_clear([0], scene=scene, attached=(Attached("arm", shape) for shape in [crate]))
    scene.add(crate, name="crate")
    with pytest.warns(InputWarning, match='inside the closed mesh of body "crate".*solid=True'):
        assert robot.is_clear([0], scene=scene)


def test_a_posed_robot_can_be_moved_by_its_link_poses(arm):
    first, second = poses_of(arm, 2)
    scene, points = arm.scene(first), np.random.default_rng(2).normal(size=(200, 3))
    scene.set_poses(range(len(scene)), [arm.link_pose(second, name) for name in scene.names])
    assert_allclose(scene.closest(points).distance, arm.scene(second).closest(points).distance, atol=1e-5)


def test_backing_out_is_not_clear(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), ball_at([1, -0.25, 0])
    start, end = [[1], [0], [1]], [[2], [1], [0]]
    found = robot.check_motion(start, end, 0.1, scene=scene)
    assert found.status.tolist() == ["clear", "backing_out", "blocked"]
    assert found.clear_until[1] == 1 and 0.9 < found.clear_until[2] < 1
    assert robot.is_motion_clear(start, end, 0.1, scene=scene).tolist() == [True, False, False]


def test_a_robot_meets_only_its_own_environment(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), Scene()
    scene.add(Shape.sphere(0.1), [1, 0, 0], environment=1)
    assert [bool(robot.is_clear([0], scene=scene, environment=own)) for own in (None, 0, 1)] == [True, True, False]
