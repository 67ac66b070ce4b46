import fractions
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skops.io

from faultflux.cli import main
from faultflux.datasets.windows import load_windows
from faultflux.errors import InputError
from faultflux.train import load_model, train
from faultflux.train.mgadf.models import FILE, MODELS

QUICK = {"window": 32, "hop": 50, "components": 8}


@pytest.mark.parametrize("model", MODELS)
def test_a_model_learns_and_predicts_alike_after_saving(tones, tmp_path, model):
    trained = train(tones, tmp_path / "model", model=model, **QUICK)
    assert trained.results["split"] == "run" and trained.results["accuracy"] > 0.95
    windows = load_windows(tones, 32, 200).read()
    assert np.array_equal(
        load_model(tmp_path / "model").predict_proba(windows), trained.predict_proba(windows)
    )


@pytest.mark.parametrize(
    "encoder", ["gasf", "mtf", "recurrence", "autocorrelation-fixed", "array", "swt-raw"]
)
def test_any_encoder_feeds_the_textures(tones, encoder):
    window = 200 if encoder == "array" else 50
    results = train(tones, model="mgadf-untuned-forest", encoder=encoder, window=window, hop=120).results
    assert results["accuracy"] > 0.7 and results["image_accuracy"] > 0.6  # chance is a third


def test_the_papers_split_takes_the_papers_objective(tones, tmp_path, capsys):
    options = ["--model", "mgadf-forest", "--split", "window", "--window", "32", "--hop", "99"]
    options += ["--option", "trees=[20, 25]", "--option", "families=['lbp']", "--json"]
    assert main(["train", str(tones), "-o", str(tmp_path / "model"), *options]) == 0
    fit = json.loads(capsys.readouterr().out)["fit"]
    assert fit["objective"] == "out-of-bag error" and 20 <= fit["trees"] <= 25


def test_classes_that_do_not_differ_stay_at_chance(tones_writer, tmp_path):
    data = tones_writer(tmp_path / "null.h5", dict.fromkeys("abcd", 0.07), recordings=15, samples=200)
    accuracy = train(data, model="mgadf-untuned-forest", window=32, hop=8).results["accuracy"]
    assert accuracy < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": ["x", "y"]}, "takes 3 channels"),
        ({"window": 1200}, "limit of 1024"),
        ({"families": ["lpb"]}, "did you mean 'lbp'"),
        ({"components": "many"}, "components"),
        ({"trees": [0, 5]}, "trees"),
        ({"epochs": 3}, "no option 'epochs'"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tones, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(tones, tmp_path / "model", model="mgadf-forest", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_foreign_or_damaged_file_is_refused(tones, tmp_path):
    train(tones, tmp_path, model="mgadf-svm", **QUICK)
    whole = (tmp_path / FILE).read_bytes()
    for content, message in [
        (skops.io.dumps([fractions.Fraction(1, 2), subprocess.run]), "types that no faultflux model has"),
        (skops.io.dumps([train, InputError]), "types that no faultflux model has"),
        (skops.io.dumps([1, 2]), "is not the mgadf-svm"),
        (whole[: len(whole) // 2], "cannot be read"),
    ]:
        (tmp_path / FILE).write_bytes(content)
        with pytest.raises(InputError, match=message):
            load_model(tmp_path)


def test_a_model_of_an_earlier_release_gives_its_answers():
    # faultflux 0.2.0 wrote it, when `FusedTextures` and `BlockPCA` were in another module
    folder = Path(__file__).parent / "stored_model"
    with np.load(folder / "answers.npz") as stored:
        assert np.array_equal(load_model(folder).predict_proba(stored["windows"]), stored["probabilities"])


def test_the_method_imports_no_torch():
    code = "import sys, faultflux.train.mgadf.models; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
