from pathlib import Path

import pytest
import standoff

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples"


@pytest.fixture(scope="session")
def arm(samples):
    return standoff.Robot.load(samples / "arm.urdf", disable=[("forearm", "palm")])


@pytest.fixture
def room():
    """A floor at z = 0, and a ball of radius 1 at (3, 0, 1)."""
    scene = standoff.Scene()
    scene.add(standoff.Shape.box([50, 50, 0.5]), [0, 0, -0.5], name="floor")
    scene.add(standoff.Shape.sphere(1), [3, 0, 1], name="ball", layers=3)
    return scene


@pytest.fixture(scope="session")
def lidar():
    return standoff.Sensor.lidar(64, [0.1, 0.0, -0.3])
