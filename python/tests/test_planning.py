"""The planner, and the examples that are built on it."""

import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from standoff import Shape
from test_robot import ball_at, pendulum, post

START, GOAL = [-1, 1, 0.3, 0, 0.02], [1, 1, 0.3, 0, 0.02]


def test_a_path_is_clear_at_every_sample_and_repeats(arm):
    scene = post()
    scene.add(Shape.sphere(0.2), [-0.5, 0, 0.5])
    path = arm.plan(START, GOAL, 0.005, scene=scene, seed=3)
    assert len(path) > 2 and (arm.limits[:, 0] <= path).all() and (path <= arm.limits[:, 1]).all()
    assert_allclose(np.cos(path[[0, -1]] - [START, GOAL]), 1)
    assert (arm.clearance(np.linspace(path[:-1], path[1:], 200), scene=scene).upper > 0.005).all()
    assert_array_equal(arm.checker(0.005, scene=scene).plan(START, GOAL, seed=3), path)


def test_goals_that_cannot_be_reached_or_are_not_clear(tmp_path):
    robot, scene = pendulum(tmp_path, "continuous"), ball_at([[0, 1, 0], [0, -1, 0]])
    assert robot.plan([0], [3], scene=scene, max_moves=200) is None
    assert_allclose(robot.plan([0], [[3], [1]], scene=scene)[-1], [1])
    with pytest.raises(ValueError, match="goal, row 1: it is not clear: 'arm' is within its margin of 0"):
        robot.plan([0], [[1], [1.57]], scene=scene)


@pytest.mark.parametrize(
    ("script", "arguments", "printed"),
    [("pick_and_place", [], "every move is proven"), ("many_robots", ["16"], "16 robots")],
)
def test_the_examples_run(samples, tmp_path, script, arguments, printed):
    command = [
        sys.executable,
        "-W",
        "error::UserWarning",
        samples.parent / "python" / "examples" / f"{script}.py",
        *arguments,
    ]
    assert printed in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert (tmp_path / f"{script}.png").read_bytes().startswith(b"\x89PNG")


def test_the_manual_runs(samples, tmp_path, monkeypatch):
    manual = (samples.parent / "docs" / "python.md").read_text().split("## Many machines")[0]
    (tmp_path / "samples").symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)  # noqa: S102
    assert (names["least"].lower > 0).all() and names["step"].status != "fault" and np.isfinite(names["heights"]).all()
