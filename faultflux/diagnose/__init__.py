"""Diagnosing recordings with a trained model."""

from faultflux.assessment.gauge import FaultSeverity
from faultflux.diagnose.diagnosis import Diagnosis, Stretch
from faultflux.diagnose.recordings import diagnose
from faultflux.store.dataset import UNKNOWN

__all__ = ["UNKNOWN", "Diagnosis", "FaultSeverity", "Stretch", "diagnose"]
