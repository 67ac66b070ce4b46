"""A model of your own on faultflux's windows, scored on motors that it has never seen.

It finds static eccentricity, which the single-phase images hardly show, from the spectrum of the current's
space vector. Run it as `python examples/train_own_model.py`; it draws own-model.png.
"""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import ConfusionMatrixDisplay, accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from faultflux.datasets.windows import load_windows
from faultflux.generate import generate

STUDY = {
    "motors": 8,
    "variation": {"drive": False},  # all on one drive
    "duration": 0.5,
    "operation": {"speed": [3000], "load": [5, 10]},
    "classes": {
        "He": [],
        "De50": [{"demagnetization": 0.5, "poles": {"adjacent": 2}}],
        "Se20": [{"static_eccentricity": 0.2}],
    },
}


def spectra(currents):
    """The space vector's lines within 1 kHz, forwards and backwards, relative to the fundamental."""
    vector = np.exp(2j * np.pi * np.arange(3) / 3) @ currents
    lines = abs(np.fft.fft(vector * np.hanning(vector.shape[-1])))[:, np.r_[-50:50]]
    return lines / lines.max(axis=1, keepdims=True)


def main(picture="own-model.png"):
    with tempfile.TemporaryDirectory() as folder:
        data = generate(STUDY, Path(folder) / "data.h5", jobs=1).path
        windows = load_windows(data, length=500, hop=500)
        currents, labels, motors = windows.arrays()
    forest = RandomForestClassifier(50, random_state=0)
    predicted = cross_val_predict(forest, spectra(currents), labels, groups=motors, cv=GroupKFold(4))
    figure = Figure(layout="constrained")
    ConfusionMatrixDisplay.from_predictions(
        labels, predicted, display_labels=windows.classes, ax=figure.gca()
    )
    figure.savefig(picture)
    return accuracy_score(labels, predicted)


if __name__ == "__main__":
    print(f"accuracy on unseen motors: {main():.1%}")
