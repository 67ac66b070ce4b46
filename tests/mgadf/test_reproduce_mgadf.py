import importlib.util
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import COARSE

from faultflux.cli import main
from faultflux.datasets.noise import add_noise
from faultflux.reproduce import mgadf
from faultflux.reproduce.mgadf_comparisons import Comparisons
from faultflux.reproduce.mgadf_tables import tables
from faultflux.reproduce.mgadf_windows import spread_windows
from faultflux.train.mgadf import BeetleForest, classifiers


def test_the_command_writes_every_study(tones_writer, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(classifiers.CLASSIFIERS, "mgadf-forest", lambda: BeetleForest((10, 20), iterations=2))
    data = tones_writer(tmp_path / "d.h5", {"<low>": 0.03, "$high|$": 0.2}, samples=600)
    options = ["-o", str(tmp_path / "out"), "--windows", "36", "--seeds", "1", "--epochs", "1", "--json"]
    assert main(["reproduce", "mgadf", "--data", str(data), *options]) == 0
    results = json.loads(capsys.readouterr().out)
    assert results == json.loads((tmp_path / "out" / "results.json").read_text(encoding="utf-8"))

    compared = 6 + (importlib.util.find_spec("torch") is not None)
    sizes = {"length": 4, "encoding": 14, "family": 4}
    sizes |= dict.fromkeys(["classifier", "20 dB", "10 dB", "5 dB"], compared)
    assert {study: len(rows) for study, rows in results["scores"].items()} == sizes
    assert all(list(row) == ["window", "run"] for rows in results["scores"].values() for row in rows.values())
    assert results["scores"]["encoding"]["MGADF"]["run"][0]["accuracy"] > 0.9
    page = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    assert page.count("![") == 7 and "(leaks)" in page and r"\<low\>" in page
    assert "| GADF of 2: y | 97.33 |" in page and "| 256 | 99.54 |" in page  # the published figures
    alone = f"{100 * results['scores']['length']['256']['window'][0]['accuracy']:.1f}"
    assert f"| 256 | 99.54 | {alone} | {alone} |" in tables(results | {"one_motor": results})


def test_each_split_finds_its_own_windows(tones):
    comparisons = Comparisons(spread_windows(tones, 90, None, None), seeds=2, epochs=0)
    for seeded in comparisons.splits:
        for part in ("train", "validation", "test"):
            signals = comparisons.signals[getattr(seeded, part)]
            assert np.array_equal(signals, getattr(seeded.split, part).read())
        shared = set(seeded.split.train.run) & set(seeded.split.test.run)
        assert bool(shared) == (seeded.split.by == "window")


@given(st.floats(0, 30), st.floats(-100, 100))
def test_noise_has_its_ratio_whatever_the_offset(snr_db, offset):
    clean = offset + np.array([[[1], [3]]]) * np.sin(0.3 * np.arange(20_000))
    noise = add_noise(clean, snr_db, np.random.default_rng(0)) - clean
    np.testing.assert_allclose(10 * np.log10([[0.5, 4.5]] / noise.var(axis=-1)), snr_db, atol=0.15)


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ({"channels": ("x", "y")}, [], "fuses 3 channels"),
        ({"recordings": 2}, [], "too few runs"),
        ({"samples": 200}, [], "200 samples"),
        ({}, ["--windows", "1000000"], "windows: must be"),
        ({}, ["--seeds", "0"], "seeds: must be"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    tones_writer, tmp_path, capsys, dataset, options, message
):
    data = tones_writer(tmp_path / "d.h5", {"a": 0.03, "b": 0.2}, **dataset)
    assert main(["reproduce", "mgadf", "--data", str(data), "-o", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_folder_of_the_users_is_left_alone(tones, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert main(["reproduce", "mgadf", "--data", str(tones), "-o", str(tmp_path)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_without_data_the_study_is_simulated(tmp_path, monkeypatch):
    small = {"duration": 0.06, "motors": 3, "solver": COARSE, "record": "vibration", "machine": "servo-750w"}
    small |= {"operation": {"speed": 1500, "load": 1}, "classes": {"A": [], "B": []}, "variation": "none"}
    monkeypatch.setattr(mgadf, "STUDY", small)
    monkeypatch.setattr(Comparisons, "run", lambda *_: None)
    monkeypatch.setattr(mgadf, "_write_up", lambda _, fleet, alone: (fleet.setting(), alone.setting()))
    for _ in range(2):  # the second call finds the dataset
        setting, alone = mgadf.reproduce(None, tmp_path, windows=36, seeds=1)
        assert (list(setting["splits"]), list(alone["splits"])) == (["window", "motor"], ["window"])
        assert setting["windowing"]["channels"] == ("axial", "radial", "seat")
