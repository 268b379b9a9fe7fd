"""Joint orders, kept checkers, names, margins and gradients."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from standoff import Attached, FileWarning, InputWarning, Margins, Robot, Scene, Shape, to_matrix
from test_robot import ball_at, pendulum, poses_of, post

HOME = [0, 0, 0, 0, 0.02]


def load(samples, **options):
    return Robot.load(samples / "arm.urdf", disable=[("forearm", "palm")], **options)


def differences(function, joints, step):
    """Central differences by each joint, along a new last axis."""
    steps = step * np.eye(joints.shape[-1])
    return np.stack([(function(joints + each) - function(joints - each)) / (2 * step) for each in steps], -1)


def test_joints_take_the_users_order_and_the_rest_are_locked(arm, samples):
    robot = load(samples, joints=["wrist", "waist", "elbow"], locked={"shoulder": 0.7, "grip": 0.03})
    joints, scene = poses_of(robot, 200), post()
    whole = np.stack([joints[:, 1], np.full(200, 0.7), joints[:, 2], joints[:, 0], np.full(200, 0.03)], -1)
    assert robot.joints == ["wrist", "waist", "elbow"]
    assert_array_equal(robot.limits, arm.limits[[3, 0, 2]])
    for own in (robot, pickle.loads(pickle.dumps(robot))):
        assert_allclose(to_matrix(own.link_poses(joints)), to_matrix(arm.link_poses(whole)), atol=2e-6)
        assert_allclose(own.clearance(joints, scene=scene).value, arm.clearance(whole, scene=scene).value, atol=1e-4)
        assert_array_equal(own.is_clear(joints, scene=scene), arm.is_clear(whole, scene=scene))
    statue = load(samples, joints=[], locked=dict(zip(arm.joints, whole[0], strict=True)))
    assert_allclose(statue.clearance([], scene=scene).value, arm.clearance(whole[0], scene=scene).value, atol=1e-4)
    assert statue.is_clear([]) == arm.is_clear(whole[0])


def test_a_mimic_can_be_listed_and_wrong_lists_are_named(arm, samples):
    robot = load(samples, joints=[*arm.joints, "grip_mirror"])
    assert_allclose(robot.link_pose([0, 0, 0, 0, 0.01, -0.03], "right_finger")[1], -0.03, atol=1e-6)
    with pytest.warns(InputWarning, match="grip"):
        assert len(load(samples, joints=arm.joints[:4]).joints) == 4
    for options, message in [
        ({"joints": ["knee"]}, "knee"),
        ({"joints": arm.joints, "locked": {"grip": 0}}, "twice"),
        ({"locked": {"grip": np.nan}}, "grip"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(samples, **options)


def test_a_mapping_is_a_pose(arm):
    joints = poses_of(arm, 6)
    by_name = dict(reversed(list(zip(arm.joints, joints.T, strict=True))))
    listed = [dict(zip(arm.joints, pose, strict=True)) for pose in joints]
    for given in (by_name, listed, {**by_name, "grip_mirror": -joints[:, 4]}):
        assert_array_equal(arm.clearance(given).value, arm.clearance(joints).value)
    for given, message in [({"waist": 0}, "shoulder"), ({**by_name, "knee": 0}, "knee")]:
        with pytest.raises(ValueError, match=message):
            arm.is_clear(given)


def test_a_checker_agrees_with_the_robot_and_sees_edits(arm):
    joints, scene = poses_of(arm, 150), post()
    checker = arm.checker(0.002, scene=scene)
    expected = arm.clearance(joints, scene=scene).lower > 0.002
    for form in (np.float64, np.float32, list, tuple):
        assert [checker.is_clear(form(pose)) for pose in joints] == expected.tolist()
    assert_array_equal(pickle.loads(pickle.dumps(checker)).is_clear(joints), expected)
    ends = np.clip(joints, -1.5, 1.5)
    assert [checker.is_motion_clear(HOME, end) for end in ends] == checker.is_motion_clear(HOME, ends).tolist()
    assert checker.is_clear(HOME) and not checker.is_clear(HOME, 0.5) and checker.is_clear(HOME)
    assert not checker.is_clear(HOME, base=[0.35, 0, 0]) and checker.is_clear(HOME)
    scene.set_poses("post", [0, 0, 0.5])
    assert not checker.is_clear(HOME)
    with pytest.raises(ValueError, match="joints, row 0"):
        checker.is_clear([np.nan] * 5)
    with pytest.warns(InputWarning, match="degrees"):
        checker.is_clear([0, 45, 0, 0, 0])


def test_bases_and_environments_broadcast(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), ball_at([0, 0, 0])
    angles, bases = np.linspace(-3, 3, 7)[:, None, None], np.linspace([-1, 0, 0], [-1, 2, 0], 5)
    tips = bases + np.concatenate([np.cos(angles), np.sin(angles), 0 * angles], -1)
    gaps = np.linalg.norm(tips, axis=-1) - 0.2
    assert_allclose(robot.clearance(angles, scene=scene, base=bases).value, gaps, atol=1e-5)
    assert_allclose(robot.link_pose(angles, "arm", base=bases)[..., :3], np.broadcast_to(bases, (7, 5, 3)))
    assert_array_equal(robot.is_clear(angles, 0.4, scene=scene, base=bases), gaps > 0.4)
    assert robot.is_motion_clear([-1], [1], scene=scene, base=[[-1, 0, 0], [-1, 0, 1]]).tolist() == [False, True]
    scene.add(Shape.sphere(0.1), [1, 0, 0], environment=1, layers=2)
    assert robot.is_clear([0], scene=scene, environment=[-1, 0, 1]).tolist() == [True, True, False]
    assert robot.is_clear([0], scene=scene, environment=1, mask=1)


def test_results_name_their_pairs(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), ball_at([0, -1, 0])
    scene.add(Shape.sphere(0.1), [0, 1, 0], name="lamp")
    assert robot.clearance([1], scene=scene).pair == ("arm", "lamp")
    assert robot.clearance([[1], [-1]], scene=scene).pair.tolist() == [["arm", "lamp"], ["arm", 0]]
    motion = robot.check_motion([0], [[2], [1]], scene=scene)
    assert motion.pair.tolist() == [["arm", "lamp"], [None, None]]
    assert "lamp" in repr(motion) and "blocked" in repr(motion) and "0.68" in repr(motion)
    cup = Attached("arm", Shape.sphere(0.1), [0, 0.7, 0], name="cup")
    near = robot.near_pairs([[0], [3]], 0.5, scene=scene, attached=[cup])
    assert near.pose.tolist() == [0, 1] and near.pair.tolist() == [["cup", "lamp"], ["cup", 0]]
    assert_allclose(near.value[0], 0.1, atol=1e-5)
    assert len(robot.near_pairs([0], 0.01, scene=scene)) == 0 and robot.clearance([0]).pair is None


def test_near_pairs_are_those_of_the_posed_links(arm):
    scene = post()
    for pose in poses_of(arm, 15):
        links, near = arm.scene(pose), arm.near_pairs(pose, 0.3, scene=scene, itself=False)
        gaps = {
            name: float(
                arm.shape(name).separation(arm.link_pose(pose, name), scene.shape("post"), scene.poses("post")).value
            )
            for name in links.names
        }
        assert set(near.pair[:, 0]) == {name for name, gap in gaps.items() if gap <= 0.3}
        assert_allclose(near.value, sorted(gap for gap in gaps.values() if gap <= 0.3), atol=1e-4)


def test_a_part_is_lifted_from_a_table_and_not_pushed_into_it(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), Scene()
    scene.add(Shape.box([2, 0.5, 2]), [0, -0.8, 0], name="table")
    part = Attached("arm", Shape.sphere(0.1), [1, -0.2002, 0], name="part")
    around = {"scene": scene, "attached": [part]}
    assert robot.check_motion([0], [0.5], 0.01, **around).status != "clear"
    checker = robot.checker(0.01, margins=Margins(pairs={("table", "part"): -0.001}), **around)
    assert checker.is_motion_clear([0], [0.5]) and checker.is_motion_clear([0.5], [0])
    pushed = checker.check_motion([0], [-0.01])
    assert pushed.status == "blocked" and pushed.pair == ("part", "table") and pushed.clear_until < 0.08


def test_margins_for_obstacles_itself_and_links(arm):
    scene = post()
    own, outer = arm.clearance(HOME).value, arm.clearance(HOME, scene=scene, itself=False)
    assert own < 0.1 < outer.value

    def is_clear(margin, **margins):
        return arm.is_clear(HOME, margin, scene=scene, margins=Margins(**margins))

    assert not is_clear(0.1) and is_clear(0.1, itself=0) and is_clear(0, obstacles=0.1)
    assert not is_clear(0, obstacles=outer.value + 0.001) and not is_clear(0, itself=own + 0.001)
    assert not is_clear(0, padding={outer.pair[0]: outer.value + 0.001})
    with pytest.raises(ValueError, match="margin"):
        is_clear(0, itself=-1)


def test_gradients_are_those_of_differences(arm):
    joints, scene = poses_of(arm, 200), ball_at([0.2, 0.1, 0.5])
    tool = Attached("palm", Shape.sphere(0.03), [0, 0, 0.2])
    for around in [{"scene": scene, "itself": False, "base": [0.1, 0, 0, 0, 0.3, 0, 1]}, {"attached": [tool]}]:
        checker = arm.checker(**around)
        found = checker.clearance(joints)
        ahead, behind = (
            (checker.clearance(joints[:, None] + np.diag(steps)).value - found.value[:, None]) / steps
            for steps in np.outer([1, -1], [1e-3, 1e-3, 1e-3, 1e-3, 1e-4])
        )
        # Where the nearest pair or feature changes, the distance has a corner, and the two differences part.
        assert (np.abs(found.gradient - (ahead + behind) / 2) < np.abs(ahead - behind) / 2 + 5e-3).all()
        assert np.abs(ahead).max() > 0.3 and (np.abs(ahead - behind) < 0.01).mean() > 0.9
        near = checker.near_pairs(joints, 2)
        firsts = np.searchsorted(near.pose, range(200))
        assert (np.abs(near.gradient[firsts] - found.gradient).max(axis=-1) < 5e-3).mean() > 0.95


def test_jacobians_are_those_of_differences(arm):
    joints, base = poses_of(arm, 70), [1, 2, 3, 0.1, 0.2, 0.3, 0.9]
    poses, jacobians = arm.kinematics(joints, base=base)
    assert_array_equal(poses[:, 4], arm.link_pose(joints, arm.links[4], base=base))
    assert_array_equal(jacobians[:, 4], arm.kinematics(joints, arm.links[4], base=base)[1])
    rates = differences(lambda each: to_matrix(arm.link_poses(each, base=base)), joints, 1e-2)
    spins = np.einsum("...ikj,...lk->...ilj", rates[..., :3, :3, :], to_matrix(poses)[..., :3, :3])
    assert_allclose(jacobians[..., :3, :], rates[..., :3, 3, :], atol=2e-4)
    assert_allclose(jacobians[..., 3:, :], spins[..., [2, 0, 1], [1, 2, 0], :], atol=2e-4)


@pytest.mark.parametrize("height", [0.5, 0.21, 0.1])
def test_least_clearance_of_a_swing_past_a_ball(tmp_path, height):
    found = pendulum(tmp_path, "continuous").least_clearance([-0.7], [2], scene=ball_at([1, 0, height]))
    assert height - 0.2 - 6e-4 < found.lower <= height - 0.2 and found.pair == ("arm", 0)
    assert_allclose([found.value, found.share], [height - 0.2, 0.7 / 2.7], atol=1e-3)


def test_least_clearance_holds_between_samples(arm):
    rng, scene = np.random.default_rng(3), post()
    scene.add(Shape.cloud(rng.uniform([-0.7, -0.7, 0.3], [0.7, 0.7, 0.9], (12, 3)), 0.002))
    scene.add(Shape.mesh([[-0.5, -0.2, 0], [-0.5, 0.2, 0], [-0.3, 0, 0.7]], [[0, 1, 2]]))
    starts, ends = np.clip(poses_of(arm, 2, 24), -1.5, 1.5)
    checker = arm.checker(scene=scene, itself=False)
    found = checker.least_clearance(starts, ends)
    sampled = checker.clearance(np.linspace(starts, ends, 800), fields=["value"]).value.min(axis=0)
    assert (sampled < 0).any() and (sampled > 0).any()
    assert (found.lower <= sampled).all() and (found.value - found.lower < 1e-3).all()
    there = checker.clearance(starts + found.share[:, None] * (ends - starts))
    assert_allclose(there.value, found.value, atol=1e-5)


def test_least_clearance_has_the_gradient_of_both_ends(arm):
    checker = arm.checker(scene=ball_at([0.5, 0, 0.8]), itself=False)
    ends = np.array([-1.0, 0.5, 0.9, 0.2, 0.01, 0.6, 0.6, 0.7, 0.1, 0.02])
    found = checker.least_clearance(ends[:5], ends[5:])
    numeric = differences(lambda both: checker.least_clearance(both[:5], both[5:]).value, ends, 4e-3)
    assert 0.1 < found.share < 0.9 and np.abs(numeric).max() > 0.1
    assert_allclose([*found.gradient_start, *found.gradient_end], numeric, atol=5e-3)


def test_a_second_robot_is_an_obstacle(tmp_path):
    robot, cell = pendulum(tmp_path, "continuous"), ball_at([0, -5, 0])
    tool = Attached("arm", Shape.sphere(0.1), [1.5, 0, 0], name="tool")
    other = robot.scene([np.pi / 2], base=[1, -2, 0], attached=[tool])
    found = robot.clearance([0], scene=[cell, other])
    assert found.pair == ("arm", "tool") and found.items[2] == 2
    assert_allclose(found.value, 0.3, atol=1e-5)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_allclose(robot.clearance([0], scene=[cell, other], excuse=[("arm", "tool")]).value, 0.8, atol=1e-5)


def test_a_gripper_is_checked_alone(arm):
    links = ["palm", "left_finger", "right_finger"]
    palm = np.linalg.inv(to_matrix(arm.link_pose(HOME, "palm")))
    fingers = Shape.compound(
        [arm.shape(link) for link in links[1:]], [palm @ to_matrix(arm.link_pose(HOME, link)) for link in links[1:]]
    )
    gripper = Shape.compound([arm.shape("palm"), fingers])
    points, ball = np.random.default_rng(4).uniform(-0.1, 0.1, (300, 3)), Shape.sphere(0.01)
    whole = arm.scene(HOME)
    whole.remove([name for name in whole.names if name not in links])
    place = arm.link_pose(HOME, "palm")
    gaps = whole.closest(points + place[:3]).distance - 0.01
    assert_array_equal(gripper.is_within(place, ball, points + place[:3], 0.02), gaps <= 0.02)
    turned = Shape.compound([gripper], Rotation.from_rotvec([0, 0, 1]))
    assert_allclose(
        turned.separation([0, 0, 0], ball, points).value,
        gripper.separation(Rotation.from_rotvec([0, 0, 1]), ball, points).value,
        atol=1e-5,
    )


def test_a_urdf_and_an_srdf_can_be_text(arm, samples):
    srdf = '<robot name="arm"><disable_collisions link1="forearm" link2="palm"/></robot>'
    with pytest.warns(FileWarning):
        robot = Robot.load("\n" + (samples / "arm.urdf").read_text(), srdf)
    assert robot.joints == arm.joints and ("forearm", "palm") not in robot.pairs
