"""A study's [vibration] table: the structure's nominal values, and where the accelerometers sit."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from faultflux.config import Number, Record, one_of

MOST_SENSORS = 16

Frequency = Annotated[Number, Field(ge=5, le=20_000)]
Damping = Annotated[Number, Field(ge=0.002, le=0.5)]


class Accelerometer(Record):
    """On the stator's outer surface, or on the seat, which moves with the motor as a rigid body."""

    name: Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")]
    angle: Number = Field(default=90.0, ge=-360, le=360, description="degrees from +x; 90 is the top")
    direction: Annotated[
        Literal["radial", "tangential", "horizontal", "vertical", "axial"],
        one_of("radial", "tangential", "horizontal", "vertical", "axial"),
    ] = "radial"
    on: Annotated[Literal["stator", "seat"], one_of("stator", "seat")] = "stator"


def paper_sensors() -> tuple[Accelerometer, ...]:
    return (
        Accelerometer(name="axial", angle=0.0, direction="axial"),
        Accelerometer(name="radial", angle=90.0),
        Accelerometer(name="seat", angle=315.0, direction="vertical", on="seat"),
    )


class Vibration(Record):
    sensors: Annotated[tuple[Accelerometer, ...], Field(min_length=1, max_length=MOST_SENSORS)] = Field(
        default_factory=paper_sensors
    )
    axial_coupling: Number = Field(
        default=0.1, gt=0, le=1, description="axial over radial motion at one place"
    )
    youngs_modulus: Number = Field(
        default=200.0, ge=10, le=500, description="GPa, of the laminations in their plane"
    )
    stator_damping: Damping = Field(default=0.02, description="of critical, in each mode")
    housing_mass: Number = Field(default=0.5, ge=0, le=20, description="over that of the wound stator")
    mount_frequency: Frequency = Field(
        default=120.0, description="Hz, of the whole motor moving sideways or up and down"
    )
    rocking_frequency: Frequency = Field(
        default=200.0, description="Hz, of the housing turning about the shaft"
    )
    mount_damping: Damping = 0.1
    bearing_frequency: Frequency = Field(
        default=600.0, description="Hz, of the rotor on its shaft and bearings in a fixed housing"
    )
    bearing_damping: Damping = 0.05
    sensor_range: Number = Field(default=50.0, ge=0.1, le=100_000, description="g, either way")
    sensor_band: tuple[Annotated[Number, Field(ge=0, le=50)], Annotated[Number, Field(ge=100)]] = Field(
        default=(0.5, 10000.0), description="Hz, 3 dB down"
    )

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if len({sensor.name for sensor in self.sensors}) < len(self.sensors):
            raise ValueError("sensors: two have the same name")
        return self
