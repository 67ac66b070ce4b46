"""Datasets as MAT, Parquet and CSV, read back by other libraries."""

import csv
import json
import shutil
import subprocess
import tracemalloc

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.io import loadmat

from faultflux.cli import main
from faultflux.datasets import Run, Signal, create_dataset
from faultflux.errors import InputError
from faultflux.export import dataset_tables, export
from faultflux.store.dataset import write_run

CURRENT = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
TORQUE = np.random.default_rng(1).normal(size=50)
SIGNALS = {
    "current": Signal(CURRENT, "A", ("a", "b", "c")),
    "torque": Signal(TORQUE, "N·m", ("torque",), measurable=False),
}
TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def run(name, label="He", signals=SIGNALS, **attrs):
    return Run(name, {"label": label, "motor": 3, "sample_rate": 1000.0} | attrs, signals)


def write(folder, *runs):
    with create_dataset(folder / "data.h5", {"seed": 7}) as file:
        for each in runs:
            write_run(file, each)
    return folder / "data.h5"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def data(tmp_path):
    return write(tmp_path, run("1 a", "失磁", poles=[1, 2], load=5), run("1-a", load=7.5, note="=1+1"))


def test_mat(data, tmp_path):
    export(data, tmp_path / "out.mat")
    loaded = loadmat(tmp_path / "out.mat", simplify_cells=True)
    first = loaded["run_1_a"]
    assert (first["name"], first["label"], loaded["run_1_a_2"]["name"]) == ("1 a", "失磁", "1-a")
    np.testing.assert_array_equal(first["current"], CURRENT, strict=True)
    np.testing.assert_array_equal(first["torque"], TORQUE, strict=True)
    assert first["units"] == {"current": "A", "torque": "N·m"}
    assert first["measurable"] == {"current": 1, "torque": 0}
    assert list(first["channels"]["current"]) == ["a", "b", "c"]
    assert list(first["attributes"]["poles"]) == [1, 2] and first["sample_rate"] == 1000
    assert json.loads(loaded["dataset_info"]["study"]) == {"seed": 7}


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs Octave")
def test_octave_reads_whole_texts(data, tmp_path):
    export(data, tmp_path / "out.mat")
    script = "load out.mat; r = run_1_a; printf('%s|%s|%.9g', r.label, r.units.torque, r.current(2, 3))"
    printed = subprocess.run(["octave-cli", "--eval", script], cwd=tmp_path, capture_output=True).stdout
    assert printed.decode() == f"失磁|N·m|{CURRENT[1, 2]:.9g}"


def test_parquet(data, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset_tables, "GROUP_CELLS", 100)  # so that a run comes in several pieces
    export(data, tmp_path / "out.parquet")
    samples = pq.read_table(tmp_path / "out.parquet")
    assert samples["label"].to_pylist() == ["失磁"] * 50 + ["He"] * 50
    np.testing.assert_array_equal(samples["current_b"].to_numpy(), np.tile(CURRENT[:, 1], 2), strict=True)
    np.testing.assert_array_equal(samples["time"][50:], np.arange(50) / 1000)
    assert samples.field("torque").metadata[b"units"].decode() == "N·m"
    assert samples.field("torque").metadata[b"measurable"] == b"false"
    assert json.loads(samples.schema.metadata[b"faultflux"])["study"] == '{"seed": 7}'
    runs = pq.read_table(tmp_path / "out.runs.parquet").to_pydict()
    assert (runs["poles"], runs["load"], runs["note"]) == ([[1, 2], None], [5, 7.5], [None, "=1+1"])


def test_csv(data, tmp_path):
    assert main(["export", str(data), "-o", str(tmp_path / "out.CSV")]) == 0
    samples, runs = read_csv(tmp_path / "out.CSV"), read_csv(tmp_path / "out.runs.CSV")
    np.testing.assert_array_equal(np.float32([row["current_c (A)"] for row in samples[:50]]), CURRENT[:, 2])
    np.testing.assert_array_equal([float(row["torque (N·m)"]) for row in samples[50:]], TORQUE)
    assert [row["run"] for row in runs] == [samples[0]["run"], samples[-1]["run"]] == ["'1 a", "'1-a"]
    assert (runs[0]["poles"], runs[1]["note"], runs[1]["load"]) == ("'[1, 2]", "'=1+1", "7.5")


@pytest.mark.parametrize(
    "label", ["=A1", "+1", "-1", "@x", "\t=1", "007", "1-2", "1e3", "TRUE", "Mar1", "'a"]
)
def test_a_spreadsheet_gets_text(tmp_path, label):
    signals = {"current": Signal(TORQUE, "", ("a",))}
    export(write(tmp_path, run("r", label, signals, **{label: "De25"})), tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[0]["label"] == f"'{label}"
    assert read_csv(tmp_path / "out.runs.csv")[0][f"'{label}"] == "De25"


@given(TEXTS, TEXTS.filter(lambda key: key not in ("", "label", "sample_rate")))
@example('😀 "a",\r\nb', "run")
def test_any_label_and_attribute_survive(tmp_path_factory, label, key):
    folder = tmp_path_factory.mktemp("export")
    data = write(folder, run("r", label, **{key: 0.125}))
    for suffix in ("mat", "parquet", "csv"):
        export(data, folder / f"out.{suffix}")
    struct = loadmat(folder / "out.mat")["run_r"][0, 0]
    assert "".join(struct["label"]) == label
    assert any(value.tolist() == [[0.125]] for value in struct["attributes"][0, 0])
    [row] = pq.read_table(folder / "out.runs.parquet").to_pylist()
    assert (row["run"], row["label"]) == ("r", label) and 0.125 in row.values()
    assert read_csv(folder / "out.csv")[-1]["label"].removeprefix("'") == label


def test_runs_that_differ_share_only_columns_of_one_unit(tmp_path):
    data = write(
        tmp_path,
        run("a", signals={"vibration": Signal(CURRENT[:, :2], "V, m/s²", ("X97_DE", "fan"))}, motor="M1"),
        run("b", signals={"vibration": Signal(CURRENT[:9], "V", ("X98_DE", "fan", "base"))}),
    )
    export(data, tmp_path / "out.parquet")
    samples = pq.read_table(tmp_path / "out.parquet")
    found = {
        field.name: (field.metadata[b"units"].decode(), samples[field.name].null_count)
        for field in samples.schema
    }
    assert list(found.items())[4:] == [
        ("vibration_1", ("V", 0)),
        ("vibration_fan", ("m/s²", 9)),
        ("vibration_fan_2", ("V", 50)),
        ("vibration_base", ("V", 50)),
    ]
    runs = pq.read_table(tmp_path / "out.runs.parquet").to_pydict()
    assert runs["motor"] == ["M1", "3"] and runs["vibration_channels"][0] == ["X97_DE", "fan"]


@pytest.mark.parametrize("suffix", ["mat", "csv"])
def test_memory_holds_one_run(tmp_path, suffix):
    signals = {"current": Signal(np.zeros((20_000, 3), np.float32), "A", ("a", "b", "c"))}
    data = write(tmp_path, *(run(f"r{number}", signals=signals) for number in range(30)))
    export(data, tmp_path / f"warm.{suffix}")
    tracemalloc.start()
    export(data, tmp_path / f"out.{suffix}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.stat().st_size / 3


def test_a_run_too_large_for_a_mat_variable_is_refused(data, tmp_path):
    with h5py.File(data, "r+") as file:
        file["runs/1-a"].create_dataset("vast", (2**29, 1), np.float32)  # never written, so it takes no room
    with pytest.raises(InputError, match="run '1-a' has 2.0 GB"):
        export(data, tmp_path / "out.mat")
    assert list(tmp_path.iterdir()) == [data]
    export(data, tmp_path / "out.mat", signal="torque")
    assert "current" not in loadmat(tmp_path / "out.mat")["run_1_a"].dtype.names


def test_refusals_lose_nothing(data, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.runs.csv").write_text("mine")
    with h5py.File(shutil.copy(data, "edited.h5"), "r+") as file:
        del file["runs/1-a/torque"].attrs["units"]
    before = sorted(tmp_path.iterdir())
    causes = {
        "data.h5 -o mine.csv": "mine.runs.csv: exists already",
        "data.h5 -o out.xlsx": "name a .mat, .parquet or .csv file",
        "data.h5 -o data.h5 --force": "name a .mat",
        "data.h5 -o out.mat --signal curent": "did you mean 'current'",
        "data.h5 -o out.mat --hold-out load=5": "--hold-out: does not apply",
        "edited.h5 -o out.mat": "/runs/1-a/torque has lost its attribute 'units'",
        "absent.h5 -o out.mat": "no such file",
    }
    for arguments, cause in causes.items():
        assert main(["export", *arguments.split()]) == 2
        assert cause in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == before and (tmp_path / "mine.runs.csv").read_text() == "mine"
    assert main(["export", "data.h5", "-o", "mine.csv", "--force"]) == 0
