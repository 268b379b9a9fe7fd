import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from standoff import Attached, Robot, Scene, Shape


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
    paths, shares = arm.is_motion_clear(start, ends, **around), arm.clear_until(start, ends, **around)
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
