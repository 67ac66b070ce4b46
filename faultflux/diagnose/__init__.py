"""Diagnosing recordings with a trained model."""

from faultflux.diagnose.recordings import UNKNOWN, Diagnosis, diagnose

__all__ = ["UNKNOWN", "Diagnosis", "diagnose"]
