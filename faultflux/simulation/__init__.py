"""From one `MotorSetup` to the signals of its runs. This package wires the field, the drive and vibration."""

from faultflux.simulation.operating_point import OperatingPoint, Profile
from faultflux.simulation.setup import MotorSetup
from faultflux.simulation.simulator import Simulator

__all__ = ["MotorSetup", "OperatingPoint", "Profile", "Simulator"]
