"""A dataset that faultflux 0.2.0 generated, which holds grid points and profiles only as text."""

import csv
import shutil
from pathlib import Path

import h5py
import pytest

from faultflux.datasets import info, open_dataset, read_run
from faultflux.datasets.detectability import detectability
from faultflux.datasets.hold_out import matching_runs
from faultflux.datasets.windows import load_windows
from faultflux.export import export
from faultflux.report import report
from faultflux.store import index
from faultflux.store.migration import migrated

RELEASED = Path(__file__).with_name("faultflux-0.2.0.h5")
SPEEDS = [[1500, 2000.5], [3000]]
KEYS = {
    "He_m000_p00": ("He", None, 0, 0),
    "He_m000_p01": ("He", None, 0, 1),
    "Se_g000_m000_p00": ("Se", 0, 0, 0),
    "Se_g000_m000_p01": ("Se", 0, 0, 1),
    "Se_g001_m000_p00": ("Se", 1, 0, 0),
    "Se_g001_m000_p01": ("Se", 1, 0, 1),
}


def numbers(name):
    _, grid_point, _, point = KEYS[name]
    profiles = {"speed_values": SPEEDS[point], "speed_stepped": 0, "load_values": [4, 8], "load_stepped": 1}
    profiles["fault_kinds"] = "" if grid_point is None else "static_eccentricity"
    return profiles | {"point": point} | ({} if grid_point is None else {"grid_point": grid_point})


@pytest.fixture
def without_text(tmp_path):
    """The same runs with today's numbers, under names and captions that say nothing."""
    with h5py.File(shutil.copy(RELEASED, tmp_path), "r+") as file:
        for place, name in enumerate(KEYS):
            file["runs"][name].attrs.update(numbers(name), speed_profile="?", load_profile="?")
            file["runs"].move(name, f"run {place}")
    return tmp_path / RELEASED.name


def test_it_opens_whole_and_gains_the_numbers():
    assert info(RELEASED)["classes"] == {"He": 2, "Se": 4}
    with open_dataset(RELEASED) as file:
        assert index.run_index(file) == KEYS
        for name, group in file["runs"].items():
            run = read_run(file, name)
            assert {key: run.attrs[key] for key in run.attrs.keys() - group.attrs.keys()} == numbers(name)
            assert run.signals["current"].values.shape == (100, 3)


def test_a_held_out_speed_finds_the_same_runs_as_stored_numbers_do(without_text):
    for path in (RELEASED, without_text):
        windows = load_windows(path, 50)
        keeps_to, meets = matching_runs(windows, "speed", "2000.5..3000")
        assert keeps_to.tolist() == [False, True] * 3 and meets.all()
        assert matching_runs(windows, "speed", "2001..3000")[1].tolist() == [False, True] * 3


def test_it_is_judged_and_reported_as_stored_numbers_are(without_text, tmp_path):
    assert detectability(RELEASED) == detectability(without_text)
    page = report(RELEASED, tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Se_g001_m000_p01" in page and "order of the rotation" in page


def test_an_export_holds_what_is_stored(tmp_path):
    _, runs = export(RELEASED, tmp_path / "data.csv").paths
    rows = list(csv.DictReader(runs.read_text(encoding="utf-8-sig").splitlines()))
    assert [row["run"] for row in rows] == list(KEYS) and "speed_values" not in rows[0]


def test_a_large_dataset_is_indexed_without_opening_its_runs(without_text, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "LISTED_FROM", 1)
    with open_dataset(without_text) as file:  # renamed runs must be opened
        assert list(index.run_index(file).values()) == list(KEYS.values())
    monkeypatch.delattr(index, "run_attributes")
    with h5py.File(shutil.copy(RELEASED, tmp_path / "failed.h5"), "r+") as file:
        file.move("runs/Se_g000_m000_p00", "failed/Se_g000_m000_p00")
        assert index.run_index(file) == {name: KEYS[name] for name in KEYS.keys() - file["failed"].keys()}


@pytest.mark.parametrize(
    ("name", "attrs", "generated", "gained"),
    [
        ("a%20b_g001_m000_p03", {"label": "a b_g001"}, True, {"point": 3}),
        ("a_g001_g1002_m000_p100", {"label": "a_g001"}, True, {"point": 100, "grid_point": 1002}),
        ("a_m000_p03", {"label": "a"}, False, {}),
        ("a_m000_p03", {"point": 7, "speed_profile": "1", "speed_values": [2.0]}, True, {}),
        ("a", {"speed_profile": "ramp -1e+03 to 5"}, True, {"speed_values": [-1000, 5], "speed_stepped": 0}),
        ("a", {"speed_profile": "slow to fast", "load_profile": 3}, False, {}),
    ],
)
def test_only_what_is_missing_and_evident_is_derived(name, attrs, generated, gained):
    assert migrated(name, attrs, generated) == attrs | gained
