"""A tool that copies a dataset's arrays can drop their attributes. No reader then gives a traceback."""

import contextlib

import h5py
import pytest
from train.stand_ins import fleet

from faultflux import InputError
from faultflux.datasets import info, open_dataset, read_run
from faultflux.datasets.detectability import detectability
from faultflux.datasets.windows import load_windows
from faultflux.diagnose import diagnose
from faultflux.export import export
from faultflux.report import report
from faultflux.train import train


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = fleet(tmp_path_factory.mktemp("lost") / "data.h5")
    return train(data, model="mgadf-svm", window=32, hop=500)


def read_first_run(path):
    with open_dataset(path) as file:
        return read_run(file, "0000")


def readers(model):
    return (
        info,
        read_first_run,
        load_windows,
        detectability,
        lambda path: diagnose(model, path),
        lambda path: diagnose(model, path, channels=["a", "b", "c"]),
        lambda path: report(path, path.with_suffix(".html"), force=True),
        lambda path: export(path, path.with_suffix(".mat"), force=True),
    )


def edited(folder, node, key, value):
    path = fleet(folder / "data.h5", motors=2, speeds=[1000.0])
    with h5py.File(path, "r+") as file:
        del file[node].attrs[key]
        if value is not None:
            file[node].attrs[key] = value
    return path


@pytest.mark.parametrize(
    ("key", "value"),
    [("units", None), ("channels", None), ("measurable", None), ("channels", ["a"]), ("channels", 3)],
)
def test_every_reader_names_the_array_and_its_attribute(model, tmp_path, key, value):
    path = edited(tmp_path, "runs/0000/current", key, value)
    for read in readers(model):
        with pytest.raises(InputError, match=rf"data\.h5: /runs/0000/current .*'{key}'"):
            read(path)


@pytest.mark.parametrize(
    ("node", "key", "value"),
    [
        *(("/", key, None) for key in ("format", "format_version", "faultflux_version")),
        *(("runs/0000", key, None) for key in ("label", "motor", "sample_rate")),
        ("/", "format_version", "one"),
        ("runs/0000", "sample_rate", "fast"),
    ],
)
def test_any_other_attribute_is_refused_or_not_needed(model, tmp_path, node, key, value):
    path = edited(tmp_path, node, key, value)
    for read in readers(model):
        with contextlib.suppress(InputError):
            read(path)
