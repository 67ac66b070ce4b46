"""Assessors in one NumPy archive, without pickle: their arrays, and a JSON outline of their records."""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faultflux.assessment.assessor import Assessor, HealthyClass
from faultflux.assessment.calibration import Calibration
from faultflux.assessment.envelope import OperatingEnvelope
from faultflux.assessment.expectation import Expectation
from faultflux.assessment.feature_table import FeatureScale, FeatureTable
from faultflux.assessment.fingerprint import HarmonicFingerprint
from faultflux.assessment.gauge import FaultGauge
from faultflux.assessment.novelty import NoveltyDetector, PrincipalComponents
from faultflux.assessment.plausibility import Plausibility
from faultflux.assessment.severity import SeverityRegressor
from faultflux.datasets.windowing import SignalChannels
from faultflux.errors import InputError
from faultflux.train.features.extractor import DriveFeatures
from faultflux.train.models.fusion.ensemble import Ensemble, EnsembleMember
from faultflux.train.registry import ASSESSOR_FILE

# The names under which records are stored. They belong to the file's format, and outlive a class's renaming.
_RECORDS: dict[str, type] = {
    "Calibration": Calibration,
    "Classifier": Ensemble,
    "Envelope": OperatingEnvelope,
    "Expectation": Expectation,
    "Features": DriveFeatures,
    "Fingerprint": HarmonicFingerprint,
    "Gauge": FaultGauge,
    "Gaussian": PrincipalComponents,
    "Head": Assessor,
    "Healthy": HealthyClass,
    "Member": EnsembleMember,
    "Novelty": NoveltyDetector,
    "Part": SignalChannels,
    "Plausibility": Plausibility,
    "Rows": FeatureTable,
    "Scale": FeatureScale,
    "Severity": SeverityRegressor,
}
_STORED_NAMES = {record: name for name, record in _RECORDS.items()}


def save_assessors(assessors: Sequence[Assessor], folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[str(len(arrays))] = value
            return {"array": str(len(arrays) - 1)}
        if isinstance(value, list | tuple):
            return [outline(item) for item in value]
        if isinstance(value, dict):
            return {"record": "dict", "fields": {key: outline(item) for key, item in value.items()}}
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return outline(fields) | {"record": _STORED_NAMES[type(value)]}
        return value

    text = json.dumps(outline(assessors))
    np.savez(folder / ASSESSOR_FILE, outline=np.frombuffer(text.encode(), np.uint8), **arrays)


def load_assessors(folder: Path) -> tuple[Assessor, ...]:
    def build(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
        if isinstance(value, list):
            return tuple(build(item, arrays) for item in value)
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        fields = {key: build(field, arrays) for key, field in value["fields"].items()}
        return fields if value["record"] == "dict" else _RECORDS[value["record"]](**fields)

    try:
        with (folder / ASSESSOR_FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return build(json.loads(arrays["outline"].tobytes()), arrays)
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{folder / ASSESSOR_FILE}: cannot be read ({error!r})") from None
