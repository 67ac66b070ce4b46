"""Seeded random machines with a rating that suits them, for checks beyond the built-in ones."""

import math

import numpy as np

from faultflux import InputError
from faultflux.fem import load_machine
from faultflux.fem.machines.winding import lay_out
from faultflux.solve import solve

FRACTIONAL = [
    (6, 4),
    (9, 6),
    (9, 8),
    (12, 8),
    (12, 10),
    (12, 14),
    (15, 10),
    (18, 8),
    (18, 12),
    (15, 4),
    (27, 6),
]
INTEGER = [(12, 4), (24, 4), (18, 6), (36, 6), (24, 8), (36, 4), (48, 8)]
DC_LINK = 320  # V
FILL, RESISTIVITY = 0.42, 2.1e-8  # of copper in a slot; ohm·m


def random_machine(seed):
    """As a table. Consecutive seeds go through star and delta, integer and fractional slots, and branches."""
    random = np.random.default_rng(seed)
    while True:
        table = _geometry(random, delta=seed % 3 == 1, integer=seed % 2 == 1, parallel=seed % 5 in (1, 3))
        try:
            return _rated(table, random)
        except InputError:  # the parts do not fit, or the winding is unbalanced
            continue


def _geometry(random, delta, integer, parallel):
    between = random.uniform
    slots, poles = map(int, random.choice(INTEGER if integer else FRACTIONAL))
    bore = between(22, 60)
    gap, slot_pitch, pole_pitch = (
        bore * between(0.012, 0.028),
        2 * math.pi * bore / slots,
        2 * math.pi * bore / poles,
    )
    tooth, depth, neck = slot_pitch * between(0.45, 0.55), bore * between(0.35, 0.5), bore * 0.05
    top, bottom = (
        2 * math.pi * radius / slots - tooth for radius in (bore + neck, bore + neck + 0.85 * depth)
    )
    yoke = max(pole_pitch * between(0.2, 0.26), 0.6 * tooth)
    slot = {"opening_width": min(top * between(0.25, 0.55), 6 * gap), "opening_depth": 0.45 * neck}
    slot |= {"wedge_depth": 0.55 * neck, "top_width": top, "bottom_width": bottom, "depth": depth}
    magnet = {
        "shape": "flat",
        "length": pole_pitch * between(0.6, 0.76),
        "depth": pole_pitch * between(0.08, 0.22),
    }
    if random.random() < 0.5:
        magnet = {
            "shape": "v",
            "length": pole_pitch * between(0.3, 0.38),
            "depth": pole_pitch * between(0.15, 0.3),
        }
        magnet["v_angle"] = between(120, 160)
    winding = {"turns": 1, "layers": 1 if random.random() < 0.3 else 2, "resistance": 1.0}
    winding |= {"connection": "delta" if delta else "star"}
    winding["parallel_branches"] = int(random.choice([2, 3])) if parallel else 1
    winding["coil_pitch"] = max(1, slots // poles - int(slots >= 6 * poles and random.random() < 0.5))
    rotor = {"poles": poles, "air_gap": gap, "inner_radius": 0.3 * bore}
    return {
        "name": f"{slots}s{poles}p",
        "stack_length": bore * between(1.2, 2.5),
        "stator": {
            "slots": slots,
            "outer_radius": bore + neck + depth + yoke,
            "bore_radius": bore,
            "slot": slot,
        },
        "rotor": rotor | {"bridge": bore * between(0.014, 0.025), "web": pole_pitch * between(0.04, 0.12)},
        "magnet": magnet | {"thickness": gap * between(3.5, 6), "remanence": between(1.1, 1.3)},
        "winding": winding,
        "rating": {"torque": 1.0, "speed": 1.0, "current": 1e4, "dc_link": DC_LINK, "inertia": 1.0},
    }


def _rated(table, random):
    """Wind it for 5 A/mm², so that the rated point needs about 85 % of the voltage."""
    machine = load_machine(table)
    layout, slot, winding = lay_out(machine), machine.stator.slot, machine.winding
    copper = (
        FILL * slot.depth * (slot.top_width + slot.bottom_width) / 2 / winding.layers
    )  # mm², of a coil side
    current = (
        5 * math.sqrt(2) * copper * winding.parallel_branches
    )  # A peak in a phase, with coils of one turn
    electrical = np.radians(np.arange(0, 60, 10))
    axes = np.exp(1j * (electrical[:, None] - 2 * np.pi / 3 * np.arange(3)))
    points = np.column_stack(
        [np.degrees(electrical) / machine.pole_pairs, (current * np.exp(1.85j) * axes).real]
    )
    solved = solve(machine, points, mesh_size=2)
    flux = abs(2 / 3 * (solved.flux_linkage * axes.conj()).sum(axis=1).mean())

    speed, line_ratio = (
        float(random.choice([1500, 2000, 3000, 4000])),
        3**0.5 if winding.connection == "delta" else 1,
    )
    voltage = 0.8 * DC_LINK / math.sqrt(3) * line_ratio
    turns = max(2, round(voltage / (flux * machine.pole_pairs * speed * math.pi / 30)))
    end = (
        1.5 * winding.coil_pitch * 2 * math.pi * 1.2 * machine.stator.bore_radius / machine.stator.slots
    )  # mm
    per_coil = turns**2 * layout.coils / 3 / winding.parallel_branches**2
    table["winding"] |= {
        "turns": turns,
        "resistance": per_coil * RESISTIVITY * 2e3 * (machine.stack_length + end) / copper,
        "end_inductance": per_coil * 4e-10 * end,
    }
    torque = float(solved.torque.mean())
    table["rating"] |= {"torque": torque, "speed": speed, "inertia": torque * 0.15 / (speed * math.pi / 30)}
    table["rating"]["current"] = current / turns / math.sqrt(2) * line_ratio
    return table
