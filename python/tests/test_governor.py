"""The governor, in a closed loop."""

import csv
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from standoff import Attached, Governor, Robot, Scene, Shape

GANTRY = """<robot name="gantry"><link name="frame"/><link name="carriage"/>
  <link name="head"><collision><geometry><sphere radius="0.05"/></geometry></collision></link>
  <joint name="x" type="prismatic"><parent link="frame"/><child link="carriage"/><axis xyz="1 0 0"/>
    <limit lower="-2" upper="2" velocity="1" effort="1"/></joint>
  <joint name="z" type="prismatic"><parent link="carriage"/><child link="head"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="1" effort="1"/></joint></robot>"""
SETTINGS = {"period": 0.002, "margin": 0.01, "budget": 50_000, "max_acceleration": 10}

pytestmark = pytest.mark.filterwarnings("ignore:no pairs of links")


def run(governor, wanted, ticks):
    return [governor.tick(governor.positions, wanted) for _ in range(ticks)]


def test_it_slides_along_a_floor_or_keeps_its_path(room):
    room.remove("ball")
    governor = Governor(Robot.load(GANTRY), {"z": 0.1, "x": 0}, scene=room, **SETTINGS)
    steps = run(governor, [0.2, -0.1], 2500)
    heights, speeds = np.array([step.positions[1] for step in steps]), np.array([step.speeds for step in steps])
    assert steps[-1].positions[0] > 0.9 and 0.06 <= heights.min() and heights[-1] < 0.065
    assert np.abs(np.diff(speeds, axis=0)).max() <= 10 * 0.002 * 1.001
    assert (steps[50].status, steps[-1].status, steps[-1].pair) == ("free", "sliding", ("head", "floor"))
    governor.reset([0, 0.1])
    governor.mode = "keep_path"
    x, z = run(governor, [0.2, -0.1], 500)[-1].positions
    assert_allclose(x, 2 * (0.1 - z), atol=1e-3)
    assert 0.06 <= z < 0.065


def test_it_sees_edits_and_payloads_and_brakes_at_faults():
    scene = Scene()
    governor = Governor(Robot.load(GANTRY), [0, 0], scene=scene, **SETTINGS)
    scene.add(Shape.box([0.1, 1, 1]), [0.5, 0, 0], name="wall")
    governor.set_surroundings(scene=scene, attached=[Attached("head", Shape.sphere(0.05), [0.1, 0, 0], name="part")])
    last = run(governor, [1, 0], 400)[-1]
    assert 0.23 < last.positions[0] <= 0.24 and last.pair == ("part", "wall")
    speed = run(governor, [-1, 0], 60)[-1].speeds[0]
    step = governor.tick(governor.positions, [np.nan, 0])
    assert step.status == "fault" and speed < step.speeds[0] < 0
    assert "too old" in governor.tick(governor.positions, [0, 0], movers={"wall": (0.1, 9)}).fault
    assert "late" in governor.tick(governor.positions, [0, 0], 0.1).fault
    with pytest.raises(ValueError, match="max_acceleration"):
        Governor(Robot.load(GANTRY), [0, 0], period=0.001, margin=0.01, budget=50_000)


def test_it_gives_the_same_bits_as_the_command(samples, tmp_path):
    command = os.environ.get("STANDOFF_COMMAND") or shutil.which("standoff")
    assert command, "install the command, or set STANDOFF_COMMAND to its path"
    floor = {"shape": "box", "half_extents": [2, 2, 0.1], "position": [0, 0, -0.15]}
    (tmp_path / "cell.json").write_text(json.dumps({"version": 1, "bodies": [floor]}))
    arm, scene = Robot.load(samples / "arm.urdf"), Scene.load(tmp_path / "cell.json")
    names, start = arm.joints, np.zeros(len(arm.joints))
    speeds = np.random.default_rng(1).uniform(-1, 1, (6, len(names))).astype(np.float32).repeat(500, axis=0)
    speeds[:, 1] = 1
    np.savetxt(tmp_path / "speeds.csv", speeds, delimiter=",", header=",".join(names), comments="")
    options = f"--start {','.join(map(str, start))} --period 0.002 --margin 0.01 --budget 50000"
    options += " --max-speed 1 --max-acceleration 10"
    files = [samples / "arm.urdf", "--scene", tmp_path / "cell.json", "--speeds", tmp_path / "speeds.csv"]
    text = subprocess.check_output([command, "robot", "guard", *files, *options.split()], text=True)
    rows = list(csv.DictReader(text.splitlines()))

    governor = Governor(arm, start, scene=scene, max_speed=1, **SETTINGS)
    steps = [governor.tick(governor.positions, wanted) for wanted in speeds]
    printed = np.array([[row[name] for name in names] for row in rows], dtype=np.float32)
    assert np.array_equal(printed, [step.positions for step in steps])
    assert [row["verdict"] for row in rows] == [step.status for step in steps]
    assert {"slowed", "sliding"} <= {step.status for step in steps}
