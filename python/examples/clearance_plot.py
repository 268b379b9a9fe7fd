"""Plots the sample arm's clearance as it swings past a post."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import standoff

robot = standoff.Robot.load(Path(__file__).parents[2] / "samples" / "arm.urdf", disable=[("forearm", "palm")])
cell = standoff.Scene()
cell.add(standoff.Shape.box([0.03, 0.03, 0.5]), [0.45, 0.0, 0.5], name="post")

start, end = [-1.5, 0.5, 0.8, 0.0, 0.02], [1.5, 0.5, 0.8, 0.0, 0.02]
shares, margin = np.linspace(0, 1, 400), 0.02
clearance = robot.clearance(np.linspace(start, end, len(shares)), scene=cell, itself=False)
# The plot is made of samples. This is a proof about the whole path.
clear_until = robot.clear_until(start, end, margin, scene=cell, itself=False)

figure, axes = plt.subplots(layout="constrained")
axes.plot(shares, clearance.lower, label="proven clearance")
axes.axhline(margin, color="grey", linestyle=":", label="margin")
axes.axvspan(0, float(clear_until), color="green", alpha=0.15, label="proven clear")
axes.set(xlabel="share of the path", ylabel="metres")
axes.legend()
figure.savefig("clearance_plot.png")
