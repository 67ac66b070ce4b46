"""The parameters of a machine, as in its TOML file. Lengths are in mm; docs/machines.md has the drawing."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from faultflux.config import Count, NonNegative, Number, Positive, Record, one_of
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
LengthOrZero = Annotated[NonNegative, BeforeValidator(_not_tiny)]


class Slot(Record):
    opening_width: Length
    opening_depth: Length
    wedge_depth: LengthOrZero = Field(
        default=0.0, description="mm, over which the opening widens to the body; 0 is a flat shoulder"
    )
    top_width: Length = Field(description="mm, of the body, which the conductors fill, on the gap's side")
    bottom_width: Length
    depth: Length = Field(description="mm, of the body, its round bottom included")
    bottom: Annotated[Literal["round", "flat"], one_of("round", "flat")] = "flat"


class Stator(Record):
    slots: Annotated[Count, Field(ge=3, le=144)]
    outer_radius: Length
    bore_radius: Length
    slot: Slot


class Rotor(Record):
    poles: Annotated[Count, Field(ge=2, le=64, multiple_of=2)]
    air_gap: Length
    inner_radius: Length = Field(description="mm, the shaft inside it is not magnetic")
    bridge: Length = Field(description="mm, steel between a barrier and the rotor's surface")
    web: Length = Field(description="mm, steel between the barriers of two poles")


class Magnet(Record):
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
    remanence: Number = Field(default=1.2, gt=0, le=2, description="T, at the working temperature")
    permeability: Number = Field(default=1.05, ge=1, le=10, description="relative, on the recoil line")
    temperature_coefficient: Number = Field(
        default=-0.0012, ge=-0.003, le=0, description="of the remanence, 1/K"
    )

    @property
    def per_pole(self) -> int:
        return 2 if self.shape == "v" else 1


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
    """An interior permanent-magnet machine. Its attributes are the keys and tables of its TOML file."""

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
    def rated_phase_current(self) -> float:
        """A peak, in one phase winding."""
        return self.rating.current * math.sqrt(2 / 3 if self.winding.connection == "delta" else 2)
