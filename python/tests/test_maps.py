"""Voxel maps and height fields."""

import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from standoff import Scene, Sensor, Shape, VoxelMap, read_points
from test_robot import poses_of, post

CAMERA = Sensor.camera(80, 60, 1.2, depth=True, reach=4)
POINTS = [[0.5, 0, 0], [1.02, 0, 0], [1.5, 0, 0], [9, 0, 0]]


def blank():
    return VoxelMap([0, -1, -1], [2, 1, 1], 0.05)


def test_a_wall_in_every_form_of_reading():
    wall, lidar = Scene(), Sensor.lidar(360, np.radians(np.linspace(20, -20, 41)))
    wall.add(Shape.box([0.5, 9, 9]), [1.52, 0, 0])
    forward = [0, 0, 0, -0.5, 0.5, -0.5, 0.5]
    for add in [
        lambda voxels: voxels.add_depth(np.full((60, 80), 1.02), CAMERA, [0, 0, 0]),
        lambda voxels: voxels.add_depth(np.full((60, 80), 1020, np.uint16), CAMERA, forward, optical=True),
        lambda voxels: voxels.add_scan(wall.scan(lidar), lidar, [0, 0, 0]),
        lambda voxels: voxels.add_cloud(wall.scan_hits(lidar).point, [0, 0, 0], np.radians(1.5)),
    ]:
        add(voxels := blank())
        assert voxels.occupancy(POINTS).tolist() == ["free", "occupied", "unknown", "unknown"]


def test_a_thing_that_has_gone_is_cleared_and_bad_frames_change_nothing():
    voxels, ball = blank(), Shape.sphere(0.01)
    voxels.add_depth(np.full((60, 80), 1.02), CAMERA, [0, 0, 0])
    before = voxels.shape()
    for depth, message in [(np.full((80, 60), 3.0), "rows and columns"), (np.full((60, 80), -1.0), "reading")]:
        with pytest.raises(ValueError, match=message):
            voxels.add_depth(depth, CAMERA, [0, 0, 0])
    voxels.add_depth(np.full((60, 80), np.nan), CAMERA, [0, 0, 0])
    assert voxels.occupancy(POINTS[1]) == "occupied"
    assert voxels.shape("free").is_within([0, 0, 0], ball, POINTS).tolist() == [False, True, False, False]
    voxels.add_depth(np.full((60, 80), np.inf), CAMERA, [0, 0, 0])
    assert voxels.shape().is_within([0, 0, 0], ball, POINTS).tolist() == [False, False, False, True]
    assert pickle.loads(pickle.dumps(before)).is_within([0, 0, 0], ball, POINTS).tolist() == [False, True, True, True]


def test_no_pose_that_hits_the_true_post_passes(arm):
    truth, start, camera = post(), [0, 0, 0, 0, 0.02], Sensor.camera(160, 160, 1.2, depth=True, reach=6)
    seen, voxels, scene = arm.scene(start), VoxelMap([-1, -1, -0.4], [1, 1, 1.2], 0.02), Scene()
    seen.add(truth.shape(0), truth.poses(0))
    voxels.declare_free(arm.scene(start), padding=0.07)
    for angle in (0.5, 2.5, 4.5):
        pose = [-2.5 * np.cos(angle), -2.5 * np.sin(angle), 0.5, 0, 0, np.sin(angle / 2), np.cos(angle / 2)]
        voxels.add_depth(seen.scan(camera, pose), camera, pose, without=arm.scene(start))
    scene.add(voxels.shape(unknown="occupied"))
    joints = poses_of(arm, 600)
    free, passed = (arm.is_clear(joints, scene=each, itself=False) for each in (truth, scene))
    assert not (passed & ~free).any() and (~free).sum() > 10 and passed[free].mean() > 0.8


def test_a_height_field_is_the_plane_that_it_samples():
    y, x = np.mgrid[0:4:0.2, 0:3:0.1]
    holes, scene = np.zeros((19, 29), bool), Scene()
    holes[2, 5] = True
    field = Shape.height_field(0.3 * x + 0.1 * y, [0.1, 0.2], holes=holes)
    scene.add(field, name="ground")
    above = np.random.default_rng(1).uniform([1, 1, 5], [2.5, 3, 5], (100, 3))
    assert_allclose(scene.cast(above, [0, 0, -1]).point[:, 2], above @ [0.3, 0.1, 0], atol=1e-5)
    assert_allclose(scene.closest([1.5, 2, 0.55]).distance, -0.1 / np.sqrt(1.1), atol=1e-5)
    assert not scene.any_hit([0.55, 0.5, 5], [0, 0, -1])
    scene.set_shape("ground", field.with_heights(np.full((2, 3), 4), row=10, column=15))
    assert_array_equal(scene.cast([[1.65, 2.1, 5]], [0, 0, -1]).distance, [1])
    with pytest.raises(ValueError, match="heights"):
        Shape.height_field([[0, np.nan], [0, 0]], 1)


def test_clouds_load_from_pcd_and_ply(tmp_path):
    header = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 3\nHEIGHT 1\nPOINTS 3\nDATA ascii\n"
    (tmp_path / "a.pcd").write_text(header + "1 2 3\nnan nan nan\n4 5 6\n")
    trimesh.PointCloud([[1, 2, 3], [4, 5, 6]]).export(tmp_path / "a.ply")
    for name in ("a.pcd", "a.ply"):
        assert read_points(tmp_path / name).tolist() == [[1, 2, 3], [4, 5, 6]]
