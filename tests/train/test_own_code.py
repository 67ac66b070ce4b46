"""A user's estimator, torch module and encoder get our splits and scores, and their code is never stored."""

import json

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from train.stand_ins import fleet

from faultflux import InputError
from faultflux.cli import main
from faultflux.datasets.windows import load_windows
from faultflux.diagnose import diagnose
from faultflux.report import report
from faultflux.train import load_model, mgadf, train

QUICK = {"window": 100, "hop": 100}
pytestmark = pytest.mark.usefixtures("two_folds")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("own") / "data.h5")


def spectrum(windows):
    return abs(np.fft.rfft(windows)).mean(axis=1)


def spectrum_of_rows(rows):
    return spectrum(rows.reshape(len(rows), 3, -1))


def assert_same_answers(trained, opened, data):
    windows = load_windows(data, 100)[::20].read()
    np.testing.assert_array_equal(opened.predict_proba(windows), trained.predict_proba(windows))


@pytest.mark.parametrize(
    "estimator", [RidgeClassifier(), KNeighborsClassifier(), HistGradientBoostingClassifier(max_iter=5)]
)
def test_an_estimator_on_a_function_is_scored_calibrated_and_opens_with_that_function(
    data, tmp_path, estimator
):
    trained = train(data, tmp_path / "m", model=estimator, encoder=spectrum, **QUICK)
    assert trained.results["accuracy"] > 0.9 and trained.results["split"] == "motor"
    assert not hasattr(estimator, "classes_") and trained.results["calibration"]["by_run"]["ece"] < 0.2
    with pytest.raises(InputError, match="its encoder is your own code"):
        load_model(tmp_path / "m")
    assert_same_answers(trained, load_model(tmp_path / "m", encoder=spectrum), data)
    assert type(estimator).__name__ in report(tmp_path / "m", tmp_path / "m.html").read_text("utf-8")


def test_a_forest_on_the_samples_is_seeded_and_opens_without_code(data, tmp_path, capsys):
    trained, again = (
        train(data, to, model=RandomForestClassifier(10), **QUICK) for to in (tmp_path / "m", None)
    )
    assert_same_answers(again, load_model(tmp_path / "m"), data)
    assert main(["diagnose", str(tmp_path / "m"), str(data), "--json"]) == 0
    assert len(repr(trained)) < 150 and "RandomForestClassifier" in repr(trained)


def test_a_pipeline_with_a_function_opens_only_when_it_is_passed_again(data, tmp_path):
    pipeline = make_pipeline(FunctionTransformer(spectrum_of_rows), StandardScaler(), SVC())
    trained = train(data, tmp_path / "m", model=pipeline, **QUICK)
    with pytest.raises(InputError, match=r"needs code that is not scikit-learn's.*spectrum_of_rows"):
        load_model(tmp_path / "m")
    assert_same_answers(trained, load_model(tmp_path / "m", model=pipeline), data)
    skops.io.dump([FunctionTransformer(np.load), 1.0], tmp_path / "m" / "estimator.skops")
    with pytest.raises(InputError, match="needs code"):
        load_model(tmp_path / "m", model=pipeline)


def test_our_own_steps_get_the_windows_with_their_channels(data):
    pipeline = make_pipeline(mgadf.WindowTextures(families=["lbp"]), RandomForestClassifier(10))
    assert train(data, model=pipeline, window=32, hop=200).results["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": make_pipeline(FunctionTransformer(lambda x: x), SVC())}, "cannot be saved"),
        ({"model": SVC}, "model: .*instance"),
        ({"model": 3}, "model: must be"),
        ({"model": "own-estimator"}, "pass the object"),
        ({"model": SVC(), "encoder": np.fft.rfft}, "must give real numbers"),
        ({"model": SVC(), "encoder": lambda x: x * np.nan}, "NaN"),
        ({"model": SVC(), "epochs": 3}, "no option 'epochs'"),
        ({"model": "mgadf-svm", "encoder": spectrum}, "only named encoders"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(data, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        train(data, tmp_path / "m", **given, **QUICK)
    assert not list(tmp_path.iterdir())


class TestWithTorch:
    @pytest.fixture
    def nn(self):
        return pytest.importorskip("torch").nn

    def test_a_factory_is_trained_and_opens_only_with_it(self, nn, data, tmp_path):
        def make(channels, classes):
            layers = (
                nn.Conv1d(channels, 8, 9),
                nn.BatchNorm1d(8),
                nn.ReLU(),
                nn.Dropout(0.1),
                nn.AdaptiveAvgPool1d(1),
            )
            return nn.Sequential(*layers, nn.Flatten(), nn.LazyLinear(classes))

        options = {"model": make, "epochs": 4, "images_per_epoch": 640, "learning_rate": 0.02} | QUICK
        trained = train(data, tmp_path / "m", **options)
        assert trained.results["accuracy"] > 0.95
        assert json.loads((tmp_path / "m" / "model.json").read_text())["own"] == {"model": "make"}
        with pytest.raises(InputError, match="its model is your own code"):
            diagnose(tmp_path / "m", data)
        assert_same_answers(trained, load_model(tmp_path / "m", model=make), data)
        with pytest.raises(InputError, match="cannot be read"):
            load_model(tmp_path / "m", model=lambda: nn.Sequential(nn.Flatten(), nn.Linear(300, 2)))

    def test_our_network_takes_a_functions_images(self, nn, data, tmp_path):
        def folded(windows):
            return windows.reshape(len(windows), 3, 10, 10)

        trained = train(data, tmp_path / "m", encoder=folded, epochs=1, **QUICK)
        assert_same_answers(trained, load_model(tmp_path / "m", encoder=folded), data)

    def test_a_wrong_factory_is_named(self, nn, data):
        for given, message in (
            ({"model": nn.Linear(100, 2)}, "class or function that makes"),
            ({"model": lambda width: None}, "width.*channels, length, classes"),
            ({"model": lambda: 3}, "must return a torch module"),
            ({"model": lambda length: nn.Linear(length, 2)}, r"logits of \(2, 2\)"),
            ({"encoder": spectrum}, "takes images"),
        ):
            with pytest.raises(InputError, match=message):
                train(data, **given, **QUICK)
