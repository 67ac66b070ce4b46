"""A machine of usual proportions, from the few that a data sheet can settle."""

import math
from typing import Any, NamedTuple

from faultflux.characteristics.sheet import Sheet
from faultflux.units import MM

REMANENCE = 1.2  # T
SHAPES = ("surface", "flat", "inset", "v")  # of the magnets, in the order in which they are tried


class Sketch(NamedTuple):
    sheet: Sheet
    slots: int
    shape: str
    bore: float  # mm, the radius
    length: float  # mm
    turns: int
    gap: float = 0.02  # of the bore's radius
    saliency: float = 0.5  # from 0 to 1, the least to the most that this shape gives
    end_share: float = 0.06  # of L_d, that lies in the end windings

    @property
    def slot_pitch(self) -> float:
        return 2 * math.pi * self.bore / self.slots

    @property
    def pole_pitch(self) -> float:
        return 2 * math.pi * self.bore / self.sheet.poles

    @property
    def coil_pitch(self) -> int:
        return max(1, self.slots // self.sheet.poles)

    @property
    def loading(self) -> float:
        """A rms for each m of the bore's circumference, at the rated current."""
        return 2 * self.turns * self.sheet.rating.current / (self.slot_pitch * MM)

    @property
    def end_inductance(self) -> float:
        """H."""
        return self.end_share * self.sheet.ld

    def between(self, least: float, most: float) -> float:
        return least + (most - least) * self.saliency

    def table(self) -> dict[str, Any]:
        """As in a machine's file."""
        rotor, magnet = _rotor(self)
        winding = {"turns": self.turns, "coil_pitch": self.coil_pitch, "resistance": self.sheet.resistance}
        return {
            "stack_length": self.length,
            "stator": _stator(self),
            "rotor": {"poles": self.sheet.poles, "air_gap": self.gap * self.bore} | rotor,
            "magnet": {"shape": self.shape} | magnet | {"remanence": REMANENCE},
            "winding": winding | {"end_inductance": self.end_inductance},
            "rating": self.sheet.rating.model_dump(),
        }


def _stator(sketch: Sketch) -> dict[str, Any]:
    """Narrow, deep slot mouths leak alike in both axes, so they go with little saliency."""
    share = sketch.between(0.68, 0.52) if sketch.shape == "surface" else 0.54  # saturated teeth lower L_d
    bore, tooth = sketch.bore, share * min(sketch.slot_pitch, 1.2 * sketch.pole_pitch)
    room, depth = sketch.slot_pitch - tooth, min(0.45 * bore, 3.2 * sketch.slot_pitch)
    mouth = min(sketch.between(0.2, 0.5) * room, sketch.between(0.04, 0.12) * bore)
    tip = min(sketch.between(0.04, 0.02) * bore, sketch.between(0.25, 0.1) * sketch.slot_pitch)
    wedge = 0.12 * room + 0.1 * sketch.slot_pitch**2 / bore
    yoke = max(0.24 * min(sketch.pole_pitch, 2.2 * bore), 0.6 * tooth)
    start = bore + tip + wedge
    corner = math.hypot(start + depth, (start + depth) * math.tan(math.pi / sketch.slots) - tooth / 2)
    slot = {"opening_width": mouth, "opening_depth": tip, "wedge_depth": wedge, "tooth_width": tooth}
    return {
        "slots": sketch.slots,
        "outer_radius": max(start + depth + yoke, corner + yoke / 2),
        "bore_radius": bore,
        "slot": slot | {"depth": depth},
    }


def _rotor(sketch: Sketch) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its own keys and the magnets'."""
    poles, gap = sketch.sheet.poles, sketch.gap * sketch.bore
    radius, half_pole = sketch.bore - gap, math.pi / poles
    rotor = {"inner_radius": min(0.55, 0.06 * poles + 0.1) * radius}
    if sketch.shape in ("surface", "inset"):
        share = 0.85 if sketch.shape == "surface" else sketch.between(0.97, 0.68)
        thickness = min(gap * (3.5 if sketch.shape == "surface" else sketch.between(2, 5)), 0.2 * radius)
        return rotor, {"thickness": thickness, "arc": share * 360 / poles}
    bridge = min(0.018 * radius, 0.025 * sketch.pole_pitch)
    is_flat = sketch.shape == "flat"
    wanted = gap * (sketch.between(3, 6) if is_flat else sketch.between(3, 11))
    thickness = min(wanted, 0.16 * radius, 0.2 * sketch.pole_pitch)
    web = sketch.between(0.02, 0.1 if is_flat else 0.18) * sketch.pole_pitch
    lean = 0.0 if is_flat else math.radians(min(4 * poles - 4, 25))
    # The magnet's outer corner lies just under the bridge, so far round that its inner one clears the web.
    clearance = web / 2 + thickness * math.sin(min(lean + half_pole, math.pi / 2)) + 0.02 * sketch.pole_pitch
    reach = min(half_pole - math.asin(clearance / radius), 0.8 * half_pole, math.radians(55))
    x, y = ((radius - 1.6 * bridge) * each for each in (math.cos(reach), math.sin(reach)))
    magnet = {"length": 2 * y, "thickness": thickness, "depth": radius - x + y * math.tan(lean)}
    if not is_flat:
        magnet |= {"length": y / math.cos(lean), "v_angle": 180 - 2 * math.degrees(lean)}
    return rotor | {"bridge": bridge, "web": web}, magnet
