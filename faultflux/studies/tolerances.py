"""How far motors and their installations differ. docs/studies.md gives the basis of each default."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from faultflux.config import Number, Record

Share = Annotated[Number, Field(ge=0, le=0.5)]
SmallShare = Annotated[Number, Field(ge=0, le=0.1)]
Kelvin = Annotated[Number, Field(ge=0, le=80, description="K")]
Bits = Annotated[int, Field(strict=True, ge=0, le=32)]


class Variation(Record):
    """Largest deviations from the nominal motor. Draws are uniform, but for the magnets' scatter."""

    magnet_scatter: SmallShare = Field(
        default=0.03, description="of each magnet's remanence: normal, cut at this, which is 3 sigma"
    )
    magnet_temperature: Kelvin = 25.0
    winding_temperature: Kelvin = 30.0
    static_eccentricity: Share = Field(default=0.05, description="of the gap, in any direction")
    dynamic_eccentricity: Share = 0.02
    resistance_imbalance: Share = Field(default=0.02, description="of each phase")
    inertia: Share = 0.2
    dc_link: Share = 0.05
    dead_time: Share = 0.2
    encoder_offset: Number = Field(default=1.0, ge=0, le=30, description="electrical degrees")
    load_ripple: Share = Field(default=0.02, description="of the rated torque, once a revolution")
    stator_stiffness: Share = Field(
        default=0.05, description="this and the next three act on the vibration alone"
    )
    damping: Share = Field(default=0.3, description="of the stator, and of the mount")
    mount_stiffness: Share = 0.2
    unbalance: Number = Field(
        default=2.5, ge=0, le=100, description="mm/s, the balance grade at the rated speed"
    )
    fault_position: bool = Field(default=True, description="draw the positions that a fault leaves open")
    drive: bool = Field(default=True, description="draw the keys that [drive] leaves out")


class SensorErrors(Record):
    noise: Share = Field(
        default=0.002, description="rms, of the rated peak; each motor has 0.75 to 1.25 times this"
    )
    gain: Share = Field(default=0.01, description="the largest error of each sensor")
    offset: Share = Field(default=0.003, description="the largest, of the rated peak")
    bits: tuple[Bits, ...] = Field(
        default=(12, 13, 14), min_length=1, description="each motor has one; 0 is exact"
    )
    outside: Number = Field(
        default=0.0, ge=0, le=1, description="the share of motors whose currents outside probes record"
    )
    encoder_bits: Bits = 16
    vibration_noise: Number = Field(
        default=10.0, ge=0, le=1e5, description="µg/√Hz; also 0.75 to 1.25 times this"
    )
    vibration_gain: Share = Field(default=0.05, description="the largest error of each accelerometer")
    vibration_bits: Bits = 16

    @field_validator("bits", mode="before")
    @classmethod
    def _as_list(cls, bits: Any) -> Any:
        return bits if isinstance(bits, list | tuple) else [bits]


NO_VARIATION = dict.fromkeys(Variation.model_fields, 0.0) | {"fault_position": False, "drive": False}
IDEAL_SENSORS = dict.fromkeys(SensorErrors.model_fields, 0)
