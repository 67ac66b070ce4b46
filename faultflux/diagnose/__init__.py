"""Diagnosing recordings with a trained model."""

from faultflux.diagnose.recordings import Diagnosis, diagnose
from faultflux.store.dataset import UNKNOWN

__all__ = ["UNKNOWN", "Diagnosis", "diagnose"]
