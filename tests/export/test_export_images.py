"""Folders of images by split and class."""

import csv
import json
import ntpath
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from faultflux.cli import main
from faultflux.datasets import Run, Signal, create_dataset, open_dataset, read_run
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.errors import InputError
from faultflux.export import export
from faultflux.export.names import as_file_name, distinct
from faultflux.store.dataset import write_run

LABELS = {"../up": "_._up", "He": "He", "NUL": "_NUL", "he": "he_2"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("images") / "data.h5", np.random.default_rng(0)
    with create_dataset(path) as file:
        for number, label in enumerate(LABELS):
            for motor in range(5):
                attrs = {"label": label, "motor": motor, "sample_rate": 1000.0}
                current = Signal(7 * rng.normal(size=(100, 3)).astype(np.float32), "A", ("a", "b", "c"))
                write_run(file, Run(f"r{number}:{motor}", attrs, {"current": current}))
    return path


def index(folder):
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def samples(data, row, length):
    with open_dataset(data) as file:
        current = read_run(file, row["run"]).signals["current"].values
    return current[int(row["start"]) :][:length].astype(float)


def test_images_follow_the_split_of_training(data, tmp_path):
    assert main(["export", str(data), "-o", str(tmp_path / "out"), "--window", "50", "--seed", "4"]) == 0
    rows, split = index(tmp_path / "out"), split_windows(load_windows(data, 50), seed=4)
    assert len(rows) == len(list(tmp_path.rglob("*.png"))) == 20 * 2 * 3
    for part in ("train", "validation", "test"):
        motors = {int(row["motor"]) for row in rows if row["split"] == part}
        assert motors == set(getattr(split, part).attribute("motor"))
        assert {path.name for path in (tmp_path / "out" / part).iterdir()} == set(LABELS.values())
    assert json.loads((tmp_path / "out/export.json").read_text())["folders"] == LABELS
    row = rows[-2]
    assert row["file"].split("/")[1] == LABELS[row["label"]] and row["channel"] == "b"
    x = samples(data, row, 50)[:, 1]
    density = np.exp(-((x - x.mean()) ** 2) / (2 * x.var()))
    expected = 255 * np.outer(density, density) / density.max() ** 2
    np.testing.assert_allclose(Image.open(tmp_path / "out" / row["file"]), expected, atol=0.501)


def test_encoders_of_colour_and_of_amplitude(data, tmp_path):
    export(data, tmp_path / "mgadf", encoder="mgadf", window=100, size=32)
    with Image.open(tmp_path / "mgadf" / index(tmp_path / "mgadf")[0]["file"]) as image:
        assert (image.mode, image.size, len(index(tmp_path / "mgadf"))) == ("RGB", (32, 32), 20)
    export(data, tmp_path / "array", encoder="array", window=100, channels=["c"])
    row, scale = (
        index(tmp_path / "array")[0],
        json.loads((tmp_path / "array/export.json").read_text())["scale"],
    )
    expected = 255 * np.clip(0.5 + samples(data, row, 100)[:, 2] / scale / 6, 0, 1).reshape(4, 25)
    assert scale == pytest.approx(7, rel=0.1)
    np.testing.assert_allclose(Image.open(tmp_path / "array" / row["file"]), expected, atol=0.501)


def test_torch_is_not_needed(data, tmp_path):
    script = "import sys; from faultflux.export import export; export(*sys.argv[1:], window=100); "
    subprocess.run(
        [sys.executable, "-c", script + "assert 'torch' not in sys.modules", data, tmp_path], check=True
    )
    assert len(index(tmp_path)) == 60


def test_force_replaces_only_what_an_export_wrote(data, tmp_path):
    out, options = tmp_path / "out", {"window": 100, "channels": ["a"]}
    export(data, out, window=50, channels=["a"])
    with pytest.raises(InputError, match="exists already"):
        export(data, out, **options)
    with pytest.raises(InputError, match="no folder of exported images"):
        export(data, tmp_path, force=True, **options)
    with pytest.raises(InputError, match="multiple of 25"):
        export(data, out, force=True, encoder="array", window=99)
    (out / "test/He/mine.png").write_text("mine")
    with pytest.raises(InputError, match="mine.png: is not part of the export"):
        export(data, out, force=True, **options)
    (out / "test/He/mine.png").rename(out / "notes.txt")
    assert len(list(out.rglob("*.png"))) == 40
    export(data, out, force=True, **options)
    assert len(list(out.rglob("*.png"))) == 20 and (out / "notes.txt").read_text() == "mine"
    assert list(tmp_path.iterdir()) == [out]


@given(st.lists(st.text(st.characters(codec="utf-8"))))
@example(["", ".", "..", "a.", "a ", "aux.txt", "COM1", "C:\\x", "a", "A", "a_2", "é" * 200, "é", "e\u0301"])
def test_any_labels_make_distinct_folders_that_windows_takes(labels):
    names = distinct(map(as_file_name, labels))
    assert len({name.casefold() for name in names}) == len(labels)
    for name in names:
        assert ntpath.basename(name) == name == name.strip(". ") and 0 < len(name.encode()) < 80
        assert not set(name) & set('<>:"|?*\0\n') and name.split(".")[0].upper() not in ("AUX", "COM1")
