import json

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from train.stand_ins import fleet

from faultflux import InputError
from faultflux.cli import main
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.export import export_model
from faultflux.train import load_model, train
from faultflux.train.registry import Settings
from faultflux.train.training import fit_and_save

onnxruntime = pytest.importorskip("onnxruntime")
nn = pytest.importorskip("torch").nn


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("onnx") / "data.h5")


def saved(data, folder, encoder):
    windows, options = load_windows(data, 100), {"epochs": 1, "images_per_epoch": 320}
    settings = Settings("resnet9", encoder, windows.classes, windows.windowing, 0, options)
    fit_and_save(settings, [split_windows(windows)], folder, figures=False, assess=False)
    return folder


def assert_answers_alike(path, trained, data):
    session, windows = onnxruntime.InferenceSession(path), load_windows(data, 100)[::37].read()
    windows[0], windows[1] = 0, windows[1, ::-1]  # standstill, and the other direction
    for some in (windows, windows[2:3]):
        (found,) = session.run(["probabilities"], {"windows": some})
        np.testing.assert_allclose(found, trained.predict_proba(some), atol=1e-4)
    assert np.ptp(trained.predict_proba(windows)[:, 0]) > 1e-3
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["plain", "rough"]


@pytest.mark.parametrize("encoder", ["dq-ripple", "autocorrelation", "autocorrelation-fixed", "array"])
def test_onnxruntime_answers_as_the_network_does(data, tmp_path, encoder):
    folder, path = saved(data, tmp_path / "m", encoder), tmp_path / "m.onnx"
    assert main(["export", str(folder), "-o", str(path)]) == 0
    assert_answers_alike(path, load_model(folder), data)
    assert b"faultflux/train" not in path.read_bytes()


def test_so_it_does_for_a_module_of_the_users(data, tmp_path):
    trained = train(data, model=lambda: nn.Sequential(nn.Flatten(), nn.Linear(300, 2)), window=100, epochs=1)
    assert_answers_alike(export_model(trained, tmp_path / "m.onnx").paths[0], trained, data)


def test_what_onnx_cannot_hold_is_refused(data, tmp_path):
    with pytest.raises(InputError, match="cannot hold the encoder 'gadf'"):
        export_model(saved(data, tmp_path / "m", "gadf"), tmp_path / "m.onnx")
    with pytest.raises(InputError, match="is no network"):
        export_model(train(data, model=RidgeClassifier(), window=100), tmp_path / "m.onnx")
    assert main(["export", str(tmp_path / "m"), "-o", str(tmp_path / "m.csv")]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
