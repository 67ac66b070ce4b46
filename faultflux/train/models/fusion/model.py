"""`--model fusion`. All that it learns is in its assessors, which the model's folder keeps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed

from faultflux.assessment.assessor import Assessor
from faultflux.assessment.fitting import EPOCHS, MOST_ROWS
from faultflux.errors import InputError
from faultflux.progress import ProgressBar
from faultflux.train.features.extractor import MOST_POLE_PAIRS, DriveFeatures
from faultflux.train.features.variants import main_features, spare_features
from faultflux.train.models.fusion.ensemble import Ensemble
from faultflux.train.models.fusion.fitting import MOST_MAIN_ROWS, fit_head
from faultflux.train.models.fusion.transfer import fine_tuned_assessor
from faultflux.train.options import require_flag, require_whole
from faultflux.train.registry import ASSESSOR_FILE, FUSION, Settings, TrainingTask

_SHORTEST, _LONGEST = 16, 1 << 16  # samples in a window
_FEATURES_NAMED = 20


class FusionModel:
    assessors: Sequence[Assessor] = ()

    def __init__(
        self,
        settings: Settings,
        epochs: int = EPOCHS,
        pole_pairs: int = 0,  # 0: the study's, or else counted with the encoder, or else 1
        spare_heads: bool = True,  # for recordings with fewer signals, a lower rate or fewer samples
    ) -> None:
        require_whole("window", settings.windowing.length, _SHORTEST, _LONGEST)
        require_whole("epochs", epochs, 1, 1000)
        require_whole("pole_pairs", pole_pairs, 0, MOST_POLE_PAIRS)
        require_flag("spare_heads", spare_heads)
        self.settings, self.epochs = settings, epochs
        self.pole_pairs, self.spare_heads = pole_pairs, spare_heads

    def fit(self, job: TrainingTask) -> dict[str, Any]:
        rng = np.random.default_rng(self.settings.seed)
        if isinstance(job.start, FusionModel):
            base, classes = job.start.assessors[0], job.start.settings.classes
            fitted = [fine_tuned_assessor(base, classes, job, self.epochs, rng)]
        else:
            fitted = self._fit_afresh(job, rng)
        self.assessors, (record, *spare) = zip(*fitted)
        main = self.assessors[0].features
        assert isinstance(main, DriveFeatures)
        return record | {
            "pole_pairs": main.pole_pairs,
            "importances": self._importances(),
            "spare_heads": spare,
        }

    def _fit_afresh(
        self, job: TrainingTask, rng: np.random.Generator
    ) -> list[tuple[Assessor, dict[str, Any]]]:
        main, known = main_features(job.train, self.pole_pairs), job.train.joined(job.validation)
        variants = [main, *spare_features(main) * self.spare_heads]
        sizes = [
            MOST_MAIN_ROWS if (each.length, each.top) == (main.length, main.top) else MOST_ROWS
            for each in variants
        ]
        workers = min(cpu_count(), len(variants)) if len(known) > MOST_ROWS else 1
        heads = Parallel(workers, return_as="generator")(
            delayed(fit_head)(features, known, job.by, most, self.epochs, own)
            for features, most, own in zip(variants, sizes, rng.spawn(len(variants)))
        )
        return list(ProgressBar("training", " heads", job.progress, heads, total=len(variants), leave=False))

    def _importances(self) -> list[dict[str, Any]]:
        assessor = self.assessors[0]
        assert isinstance(assessor.classifier, Ensemble) and assessor.memory
        rows = assessor.memory
        gauge = assessor.gauge.members if assessor.gauge else ()
        shares = assessor.classifier.importances(rows.with_values(rows.values.astype(np.float32)), gauge)
        names = assessor.features.names
        return [
            {"feature": names[k], "importance": float(shares[k])}
            for k in np.argsort(-shares)[:_FEATURES_NAMED]
        ]

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        assessor = self.assessors[0]
        assert assessor.classifier
        scaled = assessor.scale(assessor.features(self.settings.windowing.by_signal(windows)))
        return assessor.classifier(scaled, assessor.readings(scaled))

    def save(self, folder: Path) -> None:
        """It has no file but that of its assessors."""

    def load(self, folder: Path) -> None:
        if not self.assessors:
            raise InputError(f"{folder / ASSESSOR_FILE}: is missing from the model")


MODELS = {FUSION: FusionModel}
