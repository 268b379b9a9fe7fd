"""Scans the sample scene with a lidar, and colours each pixel by the body that it hit."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import standoff

scene = standoff.Scene.load(Path(__file__).parents[2] / "samples" / "scene.json")
lidar = standoff.Sensor.lidar(1024, np.radians(np.linspace(10, -35, 128)), field_of_view=np.radians(120))
hits = scene.scan_hits(lidar, [-7.0, 0.0, 3.0], fields=["distance", "body"])

colours = plt.get_cmap("tab20")
picture = colours(hits.body % colours.N)[..., :3]
# Nearer is brighter, and a miss is black.
picture *= np.clip(1.2 - hits.distance / 25, 0, 1)[..., None]

figure, axes = plt.subplots(figsize=(12, 5), layout="constrained")
axes.imshow(picture, aspect="auto")
for body in np.unique(hits.body[hits.hit]):
    row, column = np.argwhere(hits.body == body).mean(axis=0)
    axes.text(column, row, scene.names[body] or str(body), color="white", ha="center")
figure.savefig("lidar_picture.png")
