"""Compare a small 1-D CNN of your own with faultflux's models, on a drive that none was trained on."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import ExtraTreesClassifier
from torch import nn
from torch.utils.data import DataLoader

from faultflux.datasets import run_table
from faultflux.evaluate import evaluate
from faultflux.generate import generate
from faultflux.report import plot_run
from faultflux.simulated_dataset import SimulatedDataset
from faultflux.train import load_model, train

STUDY = {
    "duration": 0.25,
    "sample_rate": 10_000,
    "operation": {"speed": {"min": 2000, "max": 3000}, "load": 5, "draws": 1},
    "classes": {
        "He": [],
        "De25": [{"demagnetization": 0.25, "poles": {"adjacent": 2}}],
        "Se20": [{"static_eccentricity": 0.2}],
    },
}
DRIVES = {
    "slow": {"pwm_frequency": 8000, "current_bandwidth": 250},
    "usual": {"pwm_frequency": 10_000, "current_bandwidth": 500},
    "fast": {"pwm_frequency": 16_000, "current_bandwidth": 1100},
}


def small_cnn(channels, classes):
    return nn.Sequential(
        *(nn.Conv1d(channels, 16, 31, stride=2), nn.BatchNorm1d(16), nn.ReLU()),
        *(nn.Conv1d(16, 32, 15, stride=4), nn.BatchNorm1d(32), nn.ReLU()),
        *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(32, classes)),
    )


def modulus_spectrum(windows):
    modulus = np.linalg.norm(windows, axis=1)
    return np.log(abs(np.fft.rfft(modulus * np.hanning(modulus.shape[1]))) + 1e-6)


def main(folder, motors=40, **budget):
    folder, files = Path(folder), {}
    for seed, (name, drive) in enumerate(DRIVES.items()):
        files[name] = generate(STUDY, folder / f"{name}.h5", drive=drive, seed=seed, motors=motors).path
    runs = run_table(list(files.values()))
    print(runs.groupby(["dataset", "label"])[["speed", "demagnetization", "static_eccentricity"]].mean())
    plot_run(files["fast"], runs.loc["fast"].speed.idxmax(), folder / "run.png", end=0.04, force=True)

    known, shared = [files["slow"], files["usual"]], {"signal": "current", "force": True}
    models = {
        "fusion": train(known, spare_heads=False, **shared),
        "resnet9": train(known, model="resnet9", **shared, **budget),
        "extra trees": train(known, model=ExtraTreesClassifier(), encoder=modulus_spectrum, **shared),
    }
    train(known, folder / "cnn", model=small_cnn, **shared, **budget)
    models["small CNN"] = load_model(folder / "cnn", model=small_cnn)  # the folder holds no code
    scores = evaluate(models, list(files.values()), snr=[40, 30], report=folder / "scores.html", force=True)
    table = (
        pd.DataFrame(scores)
        .fillna({"snr": np.inf})
        .pivot(index="model", columns=["data", "snr"], values="accuracy")
    )
    print(table.round(2))

    # Motors that are in no file, as a training loop of your own would read them:
    fresh = SimulatedDataset(STUDY, drive=DRIVES["fast"], seed=9, motors=motors)
    right = [
        torch.from_numpy(models["small CNN"].predict_proba(windows.numpy())).argmax(dim=1) == labels
        for windows, labels in DataLoader(fresh, batch_size=48, num_workers=2)
    ]
    print(f"small CNN on {len(fresh)} windows of fresh motors: {torch.cat(right).float().mean():.2f}")
    return table


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ".")
