"""DXF files of a motor with known dimensions, drawn in the ways that people draw."""

import math

import ezdxf
import numpy as np
from rig import machine_table

from faultflux.fem import load_machine
from faultflux.fem.machines.drawing import Edge, Material, distinct_edges
from faultflux.fem.machines.geometry import draw


def outlines(name, **changes):
    """(edge in mm, layer) round a built-in machine, with no line within the steel, a coil or a magnet."""
    drawing = draw(load_machine(machine_table(name, **changes)))
    for sector in (drawing.stator, drawing.rotor):
        solid = [region for region in sector.regions if region.material != Material.GAP]
        for edge in distinct_edges(solid):
            middle = complex(edge.at(np.array(0.5)))
            step = 1e-5j * (edge.end - edge.start) / abs(edge.end - edge.start)
            sides = {_material(sector, middle + side) for side in (step, -step)}
            if len(sides) == 1:
                continue
            on_ray = not edge.sweep and abs(np.sin(np.angle(middle) * sector.count)) < 1e-9
            for start, end, sweep in [edge, Edge(edge.start.conjugate(), edge.end.conjugate(), -edge.sweep)][
                : 2 - on_ray
            ]:
                for turn in 1e3 * np.exp(2j * math.pi * np.arange(sector.count) / sector.count):
                    yield (
                        Edge(start * turn, end * turn, sweep),
                        "Magnets" if Material.MAGNET in sides else "0",
                    )


def _material(sector, point):
    pitch = 2 * math.pi / sector.count
    folded = abs(point) * np.exp(1j * abs((np.angle(point) + pitch / 2) % pitch - pitch / 2))
    found = [region.material for region in sector.regions if region.contains(np.array([folded]))[0]]
    return found[-1] if found and found[-1] != Material.GAP else Material.AIR


def write_dxf(path, edges, turn=1.0, shift=0j, unit=4, miss=0.0, doubled=0.0, seed=0):
    """Turned and scaled, then shifted. Straight lines miss by up to `miss`, and a share are doubled."""
    document, random = ezdxf.new(units=unit), np.random.default_rng(seed)
    for (start, end, sweep), layer in edges:
        for _ in range(1 + (random.random() < doubled)):
            ends = np.array([start, end]) + miss * (not sweep) * random.uniform(-0.7, 0.7, (2, 2)) @ [1, 1j]
            (first, last), attributes = ends * turn + shift, {"layer": layer}
            corners = [(first.real, first.imag, math.tan(sweep / 4)), (last.real, last.imag, 0)]
            document.modelspace().add_lwpolyline(corners, "xyb", dxfattribs=attributes)
    document.saveas(path)
    return path


def drawn_table(name, path, **changes):
    """A built-in machine's table, with this drawing in place of its dimensions."""
    table = machine_table(name, **changes)
    kept = {
        key: table["magnet"][key] for key in ("remanence", "permeability", "points") if key in table["magnet"]
    }
    parts = {"stator": {"slots": table["stator"]["slots"]}, "rotor": {"poles": table["rotor"]["poles"]}}
    return table | parts | {"drawing": str(path), "magnet": kept}
