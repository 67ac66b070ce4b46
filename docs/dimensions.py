"""Draws images/dimensions.png, the key to a machine's parameters."""

from pathlib import Path

import numpy as np

from faultflux.fem import load_machine
from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.geometry import draw
from faultflux.report.drawing import drawing
from faultflux.report.field import MATERIAL_COLOURS


def fill(axes, sector):
    for region in sector.regions:
        points = 1e3 * np.concatenate([edge.at(np.linspace(0, 1, 30)) for edge in region.outline])
        for half in (points, points.conj()):
            axes.fill(half.real, half.imag, color=MATERIAL_COLOURS(int(region.material)), linewidth=0.3)
    axes.set(aspect="equal", xlabel="mm")


def measure(axes, name, start, end, label):
    axes.annotate(
        "",
        (start.real, start.imag),
        (end.real, end.imag),
        arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 6},
    )
    middle = (start + end) / 2
    axes.annotate(
        name,
        (middle.real, middle.imag),
        (label.real, label.imag),
        ha="center",
        arrowprops={"arrowstyle": "-", "linewidth": 0.4},
    )


def corners(sector, material):
    return [
        [1e3 * edge.start for edge in region.outline]
        for region in sector.regions
        if region.material == material
    ]


section = draw(load_machine("ipm-12s10p"))
with drawing(Path(__file__).with_name("images") / "dimensions.png", 11, 4.6) as figure:
    slot, pole = figure.subplots(1, 2)
    fill(slot, section.stator)
    (_, tip, neck, shoulder, _), (_, _, widest, floor) = corners(section.stator, Material.AIR) + corners(
        section.stator, Material.COPPER
    )
    measure(slot, "opening_width", tip, tip.conjugate(), 32 - 4j)
    measure(slot, "opening_depth", tip, neck, 32 + 4j)
    measure(slot, "wedge_depth", neck.real + 5.5j, shoulder, 36 + 12j)
    measure(slot, "top_width", shoulder + 0.4, shoulder.conjugate() + 0.4, 45 - 3j)
    measure(slot, "bottom_width", widest - 0.4, widest.conjugate() - 0.4, 52 + 5j)
    measure(slot, "depth", shoulder.real + 0j, floor, 49 + 2j)
    slot.set(xlim=(27, 67), title="[stator.slot]")

    fill(pole, section.rotor)
    strips, (_, barrier, _) = corners(section.rotor, Material.MAGNET), corners(section.rotor, Material.AIR)
    apex, end, inner, radius = strips[0][0], strips[-1][1], strips[-1][2], 1e3 * section.rotor_radius
    measure(pole, "length", apex.conjugate(), end.conjugate(), 41 - 5j)
    measure(pole, "thickness", *strips[2][::3], 24 + 4j)
    measure(pole, "depth", apex, radius + 0j, 41 + 1j)
    measure(pole, "rotor.bridge", barrier[1], barrier[1] / abs(barrier[1]) * radius, 42 + 9j)
    measure(pole, "stop", inner, barrier[-1], 26 + 10.5j)
    on_web = (barrier[2] + barrier[3]) / 2
    measure(
        pole, "rotor.web", on_web, on_web.conjugate() * np.exp(2j * np.pi / section.rotor.count), 30 + 13j
    )
    pole.set(xlim=(18, 46), ylim=(-12, 14), title="[magnet]")
