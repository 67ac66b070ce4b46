"""Factors to SI units, and physical constants."""

import math

MM = 1e-3  # m
RPM = math.pi / 30  # rad/s
MU_0 = 4e-7 * math.pi  # H/m
GRAVITY = 9.80665  # m/s²
