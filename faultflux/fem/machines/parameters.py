"""The parameters of a machine, as in its TOML file. Lengths are in mm; docs/machines.md has the drawing."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from faultflux.config import Count, NonNegative, Number, Positive, Record, lower_keys, one_of
from faultflux.fem.machines.grades import magnet_of, steel_of
from faultflux.units import MM

SHORTEST = 0.01  # mm


def in_metres(length: float) -> str:
    """The cause, in the refusal of a length that is far too small."""
    return f"{length:g} mm is too small; all lengths are in mm, so for {length:g} m write {length / MM:g}"


def _not_tiny(length: Any) -> Any:
    if isinstance(length, float) and 0 < length < SHORTEST:
        raise ValueError(in_metres(length))
    return length


Length = Annotated[Number, Field(ge=SHORTEST, le=10_000, description="mm"), BeforeValidator(_not_tiny)]
Slots = Annotated[Count, Field(ge=3, le=144)]
Poles = Annotated[Count, Field(ge=2, le=64, multiple_of=2)]
LengthOrZero = Annotated[NonNegative, BeforeValidator(_not_tiny)]


class Slot(Record):
    opening_width: Length
    opening_depth: Length
    wedge_depth: LengthOrZero = Field(
        default=0.0, description="mm, over which the opening widens to the body; 0 is a flat shoulder"
    )
    top_width: Length | None = Field(
        default=None, description="mm, of the body, which the conductors fill, on the gap's side"
    )
    bottom_width: Length | None = None
    tooth_width: Length | None = Field(
        default=None, description="mm, of parallel teeth; in place of those two"
    )
    depth: Length = Field(description="mm, of the body, its round bottom included")
    bottom: Annotated[Literal["round", "flat"], one_of("round", "flat")] = "flat"


Skew = Annotated[Number, Field(ge=-180, le=180, description="mechanical degrees along the stack")]
SkewSteps = Annotated[Count, Field(ge=2, le=16, description="stacks, skew / skew_steps apart")]


class Face(Record):
    """An area of a traced pitch, as `load_machine` makes it from a drawing. Later ones cover earlier ones."""

    material: Literal["air", "gap", "steel", "copper", "magnet"]
    corners: tuple[tuple[Number, Number, Number], ...] = Field(
        min_length=2, max_length=2000, description="x and y in mm, and the degrees of the arc to the next"
    )
    quarter: Literal[0, 1, 2, 3] = Field(default=0, description="of a magnet, or of a slot's conductors")
    magnet: int = Field(default=0, ge=0, lt=64)
    pole: Literal[-1, 0, 1] = Field(default=0, description="whose magnet it is: this one's or a neighbour's")
    direction: Number = Field(default=0.0, description="degrees, of its magnetisation")
    radial: bool = False


Faces = Annotated[tuple[Face, ...], Field(min_length=1, max_length=1000)]


class Stator(Record):
    slots: Slots
    outer_radius: Length | None = None
    inner_radius: Length | None = Field(default=None, description="mm, in its place inside an outer rotor")
    bore_radius: Length = Field(description="mm, at the air gap")
    slot: Slot | None = None
    faces: Faces | None = Field(default=None, repr=False)
    skew: Skew | None = None
    skew_steps: SkewSteps | None = None


class Rotor(Record):
    poles: Poles
    air_gap: Length
    inner_radius: Length | None = Field(default=None, description="mm, the shaft inside it is not magnetic")
    outer_radius: Length | None = Field(default=None, description="mm, in its place for an outer rotor")
    bridge: Length | None = Field(
        default=None, description="mm, steel between a barrier and the rotor's surface"
    )
    web: Length | None = Field(default=None, description="mm, steel between the barriers of two poles")
    faces: Faces | None = Field(default=None, repr=False)
    skew: Skew | None = None
    skew_steps: SkewSteps | None = None


class MagnetLayer(Record):
    """A pole's buried magnets at one depth."""

    shape: Annotated[Literal["v", "flat"], one_of("v", "flat")] = "v"
    length: Length = Field(description="mm, of one magnet, across its magnetisation")
    thickness: Length
    depth: Length = Field(
        description="mm, from the rotor's surface to the apex of the V, or to the flat magnet's outer face"
    )
    v_angle: Number = Field(
        default=150.0, ge=40, le=178, description="degrees between the two magnets of a V"
    )
    centre_bridge: LengthOrZero = Field(default=0.0, description="mm, steel between the two magnets of a V")
    stop: LengthOrZero = Field(
        default=0.0, description="mm, height of the steel steps that hold a magnet's ends"
    )


SHAPES = ("v", "flat", "spoke", "surface", "inset", "drawn")
WORKING_TEMPERATURE = 80.0  # °C


class Magnet(Record):
    shape: Annotated[Literal["v", "flat", "spoke", "surface", "inset", "drawn"], one_of(*SHAPES)] = "v"
    length: Length | None = Field(
        default=None, description="mm, of one buried magnet, across its magnetisation"
    )
    thickness: Length | None = None
    depth: Length | None = Field(
        default=None,
        description="mm, from the rotor's surface to the apex of a V, a flat magnet or a spoke",
    )
    v_angle: Number = Field(
        default=150.0, ge=40, le=178, description="degrees between the two magnets of a V"
    )
    centre_bridge: LengthOrZero = Field(default=0.0, description="mm, steel between the two magnets of a V")
    stop: LengthOrZero = Field(
        default=0.0, description="mm, height of the steel steps that hold a magnet's ends"
    )
    layers: tuple[MagnetLayer, ...] | None = Field(
        default=None, max_length=3, description="further V or flat ones"
    )
    arc: Positive | None = Field(
        default=None, description="mechanical degrees that a surface or inset magnet spans"
    )
    magnetisation: Annotated[Literal["radial", "parallel"], one_of("radial", "parallel")] | None = Field(
        default=None, description="of a surface or inset magnet; left out: radial"
    )
    remanence: Number = Field(default=1.2, gt=0, le=2, description="T, at the working temperature")
    permeability: Number = Field(default=1.05, ge=1, le=10, description="relative, on the recoil line")
    temperature_coefficient: Number = Field(
        default=-0.0012, ge=-0.003, le=0, description="of the remanence, 1/K"
    )
    grade: str | None = Field(
        default=None, exclude=True, description="such as N42SH, in place of those three"
    )
    temperature: Number | None = Field(
        default=None, ge=-60, le=300, exclude=True, description="°C at which the grade works; left out: 80"
    )

    @model_validator(mode="before")
    @classmethod
    def _of_grade(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        table = lower_keys(table)
        warmth = table.get("temperature", WORKING_TEMPERATURE)
        if table.get("grade") is None:
            if table.get("temperature") is not None:
                raise ValueError(
                    "temperature: is for a grade; otherwise give the remanence at that temperature"
                )
            return table
        is_usable = isinstance(warmth, int | float) and -60 <= warmth <= 300  # or its own check refuses it
        return _with_grade(table, magnet_of(table["grade"], warmth if is_usable else WORKING_TEMPERATURE))


def _with_grade(table: dict[str, Any], of_grade: dict[str, Any]) -> dict[str, Any]:
    if twice := sorted(table.keys() & of_grade.keys()):
        raise ValueError(f"{twice[0]}: the grade sets it; give one or the other")
    return table | of_grade


class Winding(Record):
    turns: Count = Field(le=100_000, description="of one coil")
    layers: Annotated[Count, Field(le=2)] = 2
    coil_pitch: Count | None = Field(
        default=None, description="slots; left out: the whole number at or just below a pole pitch"
    )
    parallel_branches: Count = 1
    connection: Annotated[Literal["star", "delta"], one_of("star", "delta")] = "star"
    resistance: Positive = Field(description="ohm, of one phase at the working temperature")
    end_inductance: NonNegative = Field(default=0.0, description="H, of one phase's end windings")


class Steel(Record):
    """A B-H table of solid steel. The default is a generic 0.35 mm non-oriented silicon steel."""

    h: tuple[Number, ...] = Field(
        default=(0, 35, 55, 75, 105, 170, 290, 650, 1800, 4300, 8000, 14000, 27000, 60000), description="A/m"
    )
    b: tuple[Number, ...] = Field(
        default=(0, 0.25, 0.55, 0.8, 1.0, 1.2, 1.31, 1.41, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0), description="T"
    )

    grade: str | None = Field(default=None, exclude=True, description="such as M270-35A, in place of a table")

    @model_validator(mode="before")
    @classmethod
    def _of_grade(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and (grade := lower_keys(table).get("grade")) is not None:
            return _with_grade(lower_keys(table), steel_of(grade))
        return table

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if len(self.h) != len(self.b) or not 2 <= len(self.h) <= 1000:
            raise ValueError("h and b need the same number of values, from 2 to 1000")
        for name, values in (("h", self.h), ("b", self.b)):
            if values[0] < 0 or any(low >= high for low, high in zip(values, values[1:])):
                raise ValueError(f"{name} must rise from point to point, from 0 or above")
        if (self.h[0] == 0) != (self.b[0] == 0):
            raise ValueError("h and b must be 0 at the same point")
        if self.b[-1] > 20:
            raise ValueError(f"b reaches {self.b[-1]:g}; give it in T, and h in A/m")
        return self


class Rating(Record):
    torque: Positive = Field(description="N·m")
    speed: Positive = Field(description="rpm")
    current: Positive = Field(description="A rms, in a line")
    overload: Number = Field(default=2.0, ge=1, le=5, description="the drive's current limit over `current`")
    dc_link: Positive = Field(description="V")
    inertia: Positive = Field(description="kg·m², of the rotor and its load")
    friction: NonNegative = Field(default=0.0, description="N·m·s/rad")


class Machine(Record):
    """A permanent-magnet machine. Its attributes are the keys and tables of its TOML file."""

    name: str = "machine"
    stack_length: Length
    stacking_factor: Annotated[Number, Field(ge=0.5, le=1)] = 0.95
    stator: Stator
    rotor: Rotor
    magnet: Magnet
    winding: Winding
    steel: Steel = Steel()
    rating: Rating

    def field_inputs(self) -> dict[str, Any]:
        """All that the magnetic field depends on."""
        return self.model_dump(
            exclude={"name": True, "rating": True, "winding": {"resistance", "end_inductance"}}
        )

    @property
    def pole_pairs(self) -> int:
        return self.rotor.poles // 2

    @property
    def has_outer_rotor(self) -> bool:
        return self.rotor.outer_radius is not None

    @property
    def rated_phase_current(self) -> float:
        """A peak, in one phase winding."""
        return self.rating.current * math.sqrt(2 / 3 if self.winding.connection == "delta" else 2)
