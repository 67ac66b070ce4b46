"""Every documented call refuses each argument of a wrong type, by its name, before it writes anything."""

import importlib
import inspect
import re
from pathlib import Path, PurePath

import numpy as np
import pytest
from train.stand_ins import fleet

from faultflux import InputError
from faultflux.datasets import open_dataset
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.train import TrainedModel, encoders, mgadf
from faultflux.train.metrics import evaluate

REFERENCE = (Path(__file__).parents[1] / "docs" / "reference.rst").read_text("utf-8")
PICTURES = "drawing", "draw_flux", "draw_images"  # they take matplotlib's own objects
CALLS = [
    *(name for name in re.findall(r"autofunction:: (\S+)", REFERENCE) if not name.endswith(PICTURES)),
    *(f"faultflux.train.encoders.{name}" for name in encoders.__all__),
    "faultflux.datasets.detectability.detectability",
    "faultflux.datasets.detectability.inseparable_classes",
    "faultflux.train.mgadf.dung_beetle_minimize",
    "faultflux.train.torch_dataset.WindowDataset",
]
ESTIMATORS = [each for name in mgadf.__all__ if hasattr(each := getattr(mgadf, name), "fit")]

NO_PATH, NO_NUMBER, NO_DICT = (3, 2.5, [3], b"x"), ("3", [3], True), (3, [("a", 1)], {1: 2})
WRONG = [  # for the parameters whose names match, besides an object that suits none
    ("path|output|data|source|folder|files|labels|plot|save|relative_to|model|base|scheduler", NO_PATH),
    ("study|machine|hold_out", NO_DICT),
    ("jobs|seeds?|hop|window|length|folds|epochs|most_runs|beetles|iterations", (*NO_NUMBER, 2.5)),
    ("(sample_)?rate|mesh_size|.*_step|timeout|short_current|validation|test", NO_NUMBER),
    ("force|progress|ignore_clock|skip_bad", ("no", 2, [])),
    ("faults?|channels|signals|machines", (2.5, {1: 2}, [None])),
    ("name|kind|label|signal|prefer|by|split|encoder|device|healthy|backend", (3, {"a": 1}, [3])),
    ("windows|probabilities|points?|bounds", ([[1], [1, 2]], ["a"], {"a": 1})),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("types") / "data.h5")


@pytest.fixture(scope="module")
def required(data):
    """A value of the right type for each parameter that has no default."""
    with open_dataset(data) as file:
        yield dict.fromkeys(("path", "data", "source", "files"), data) | {
            "output": "output.mat",
            "folder": "model",
            "model": "model",
            "models": "model",
            "run": "0000",
            "machine": "ipm-9s8p",
            "point": [0, 0, 0, 0],
            "points": [0, 0, 0, 0],
            "name": "default",
            "kind": "study",
            "sheet": {},
            "file": file,
            "windows": load_windows(data),
            "probabilities": np.ones((1, 2)),
            "length": 64,
            "objective": sum,
            "bounds": [[0, 1]],
        }


def wrong_values(parameter):
    takes_none = parameter.default is None or "None" in str(parameter.annotation)
    listed = [value for names, values in WRONG if re.fullmatch(names, parameter.name) for value in values]
    return [object(), *listed, *([] if takes_none else [None])]


@pytest.mark.parametrize("name", CALLS)
def test_a_call_names_the_argument(name, required, tmp_path, monkeypatch):
    if "torch" in name:
        pytest.importorskip("torch")
    module, _, attribute = name.rpartition(".")
    call = getattr(importlib.import_module(module), attribute)
    parameters = [p for p in inspect.signature(call).parameters.values() if p.kind is not p.VAR_KEYWORD]
    given = {each.name: required[each.name] for each in parameters if each.default is each.empty}
    given |= {"output": "images"} if attribute == "export_images" else {}
    monkeypatch.chdir(tmp_path)
    for parameter in parameters:
        for value in wrong_values(parameter):
            with pytest.raises(InputError, match=f"^{parameter.name}: must be "):
                call(**given | {parameter.name: value})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("value", [None, 3, "ab", {"a": 1}, [[1], [1, 2]]], ids=repr)
def test_a_method_names_the_argument(required, value):
    windows, model = required["windows"], TrainedModel(None, None, {})
    for method in (model.predict, model.predict_proba, windows.joined, lambda x: windows.arrays([x])):
        with pytest.raises(InputError, match="^(windows|others|groups): must be "):
            method(value)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: each.__name__)
def test_an_estimator_refuses_wrong_data_and_parameters_when_it_is_used(estimator):
    def use(values, **parameters):
        fitting = estimator(**parameters)
        getattr(fitting, "fit_transform", fitting.fit)(values, np.arange(8) % 2)

    for values in (None, 3, "ab", {"a": 1}, [[1], [1, 2]], [["a"]]):
        with pytest.raises(InputError):
            use(values)
    for name in inspect.signature(estimator).parameters:
        for value in (object(), "3"):
            with pytest.raises(InputError, match=f"^{name}: must be "):
                use(np.ones((8, 16)), **{name: value})


def test_what_behaves_like_a_type_is_taken(data):
    channels = (name for name in ("c", np.int64(1)))
    windows = load_windows(PurePath(data), np.int64(250), signal={"current"}, channels=channels, rate=10_000)
    assert windows.windowing.channels == ("c", "a")
    assert load_windows(data, channels="b").windowing.channels == ("b",)
    test = split_windows(windows, seed=np.uint8(1), test=np.float32(0.2)).test
    assert evaluate(test, np.eye(2)[test.labels].tolist())["by_window"]["accuracy"] == 1
