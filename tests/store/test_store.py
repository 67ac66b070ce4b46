"""The HDF5 store and `faultflux info`."""

import json
import os

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultflux.cli import main
from faultflux.datasets import Run, Signal, create_dataset, info, open_dataset, read_run, summary
from faultflux.errors import InputError
from faultflux.store.attributes import plain_attrs
from faultflux.store.dataset import write_run

CURRENT = np.arange(300.0).reshape(100, 3)
STUDY = {"machine": "m", "coupling": "mapped", "seed": 1}


def run(name="r", label="He", motor="1", rate=100.0):
    signals = {
        "current": Signal(CURRENT, "A", ("a", "b", "c")),
        "torque": Signal(CURRENT[:, 0], "N·m", ("torque",), measurable=False),
    }
    return Run(name, {"label": label, "motor": motor, "sample_rate": rate, "poles": [1, 2]}, signals)


def write(path, *runs, **options):
    with create_dataset(path, **options) as file:
        for each in runs:
            write_run(file, each)
    return path


def test_channels_carry_names_and_units_for_plain_h5py(tmp_path):
    with h5py.File(write(tmp_path / "a.h5", run())) as file:
        current = file["runs/r/current"]
        assert (list(current.attrs["channels"]), current.attrs["units"]) == (["a", "b", "c"], "A")
        assert current.id.get_create_plist().get_nfilters() == 0
        np.testing.assert_array_equal(current, CURRENT)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_a_run_comes_back_as_written(tmp_path_factory, label):
    path = write(tmp_path_factory.mktemp("store") / "a.h5", run(label=label))
    with open_dataset(path) as file:
        loaded = read_run(file, "r")
    assert loaded.attrs == run(label=label).attrs and info(path)["classes"] == {label: 1}
    assert (loaded.signals["torque"].units, loaded.signals["torque"].measurable) == ("N·m", False)
    np.testing.assert_array_equal(loaded.signals["current"].values, CURRENT)


def test_a_duplicate_job_leaves_the_data_intact(tmp_path):
    path = tmp_path / "a.h5"
    with pytest.raises(InputError, match="exists already"), create_dataset(path) as slower:
        write_run(slower, run(label="slower"))
        write(path, run(label="faster"))
    with pytest.raises(InputError, match="exists already"):
        write(path, run(label="later"))
    assert info(path)["classes"] == {"faster": 1} and list(tmp_path.iterdir()) == [path]


def test_an_interrupted_job_leaves_the_old_dataset(tmp_path):
    path = write(tmp_path / "a.h5", run())
    with pytest.raises(KeyboardInterrupt), create_dataset(path, force=True):
        raise KeyboardInterrupt
    assert info(path)["runs"] == 1 and list(tmp_path.iterdir()) == [path]


def test_info(tmp_path, capsys):
    left_out = Run("d", {"label": "Se", "reason": "out of reach"}, {})
    runs = run("a"), run("b", motor=2), run("c", "Se", rate=50), left_out
    path = str(write(tmp_path / "a.h5", *runs, study=STUDY))
    assert main(["info", path, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["runs"], summary["seconds"], summary["motors"]) == (3, 4, 2)
    assert (summary["classes"], summary["sample_rates"], summary["study"]) == (
        {"He": 2, "Se": 1},
        [50, 100],
        STUDY,
    )
    assert summary["signals"]["torque"] == {"units": "N·m", "channels": ["torque"], "measurable": False}
    assert main(["info", path]) == 0
    text = capsys.readouterr().out
    assert "He (2), Se (1)" in text and "current (a, b, c) in A" in text and "d: out of reach" in text


def test_a_cached_summary_follows_an_edit_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "CACHED_FROM", 1)
    path = write(tmp_path / "a.h5", run())
    first = info(path)
    with monkeypatch.context() as patch:
        patch.delattr(summary, "_summary")
        assert info(path) == first
    with h5py.File(path, "r+") as file:
        file["runs/r"].attrs["label"] = "Se"
    os.utime(path, (0, 0))  # a test is quicker than some file systems' clocks
    assert info(path)["classes"] == {"Se": 1}
    monkeypatch.setenv("FAULTFLUX_CACHE", str(path))  # no folder can be made there
    assert info(path)["classes"] == {"Se": 1}


def test_attributes_of_every_type_come_as_plain_values(tmp_path):
    values = {
        "flag": True,
        "fixed": "abc",
        "texts": ["é", ""],
        "grid": [[1.5], [2.0]],
        "count": 7,
        "none": [],
    }
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs.update(values | {"fixed": np.bytes_("abc"), "count": np.uint8(7)})
        assert json.dumps(plain_attrs(file), sort_keys=True) == json.dumps(values, sort_keys=True)


def test_info_says_why_a_file_is_no_dataset(tmp_path):
    whole = write(tmp_path / "newer.h5", run())
    (tmp_path / "cut.h5").write_bytes(whole.read_bytes()[:3000])
    with h5py.File(whole, "r+") as file:
        file.attrs["format_version"] = 99
    with h5py.File(write(tmp_path / "edited.h5", run()), "r+") as file:
        del file["runs/r"].attrs["label"]
    h5py.File(tmp_path / "plain.h5", "w").close()
    causes = {
        "absent": "no such file",
        "cut": "not a whole",
        "plain": "not a faultflux",
        "newer": "newer faultflux",
    }
    for name, cause in (causes | {"edited": "run 'r'"}).items():
        with pytest.raises(InputError, match=f"{name}.h5: .*{cause}"):
            info(tmp_path / f"{name}.h5")
