"""The table and plot of runs, the study that makes a dataset again, and motors that are in no file."""

import html
import tomllib
from pathlib import Path

import numpy as np
import pytest
from rig import COARSE

import faultflux
from faultflux import InputError
from faultflux.datasets import open_dataset, read_run, run_table, study_text
from faultflux.generate import generate
from faultflux.report import plot_run, report

STUDY = {
    "duration": 0.05,
    "motors": 2,
    "solver": COARSE,
    "drive": {"current_bandwidth": {"min": 300, "max": 500}},
    "operation": {"speed": [3000, {"ramp": [2500, 3000]}], "load": 5},
    "classes": {"Well": [], "Both": [{"static_eccentricity": 0.02}, {"joint_resistance": 0.3}]},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return generate(STUDY, tmp_path_factory.mktemp("tools") / "data.h5", jobs=1).path


def currents(path):
    with open_dataset(path) as file:
        return {name: run["current"][()] for name, run in file["runs"].items()}


def test_each_fault_has_a_column_of_numbers(data):
    table = run_table(data)
    by_class = table.groupby("label")[["static_eccentricity", "joint_resistance"]].mean()
    assert by_class.to_numpy().tolist() == [[0.02, 0.3], [0, 0]] and sorted(set(table.speed)) == [2750, 3000]
    numbers = {"motor", "total_static_eccentricity", "total_static_eccentricity_angle", "sensor_gain_c"}
    assert numbers <= set(table.select_dtypes("number"))


def test_a_run_is_plotted_and_prints_briefly(data, tmp_path):
    name = run_table(data).index[0]
    figure = plot_run(data, name, tmp_path / "run.png", signal=["current", "torque"], end=0.01)
    assert [len(axes.lines) for axes in figure.axes] == [3, 1] and (
        tmp_path / "run.png"
    ).stat().st_size > 1000
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_ydata(), currents(data)[name][:101, 1])
    for wrong, message in (({"signal": "curent"}, "did you mean 'current'"), ({"start": 9.0}, "no sample")):
        with pytest.raises(InputError, match=message):
            plot_run(data, name, tmp_path / "other.png", **wrong)
    with open_dataset(data) as file:
        run = read_run(file, name)
    assert max(len(repr(each)) for each in (run, run.signals["current"])) < 150


def test_the_study_on_a_datasets_page_makes_it_again(data, tmp_path):
    page = report(data, tmp_path / "page.html").read_text("utf-8")
    text = html.unescape(page.partition("<pre>")[2].partition("</pre>")[0])
    assert text == study_text(data)
    again = generate(tomllib.loads(text), tmp_path / "again.h5", jobs=1)
    np.testing.assert_equal(currents(again.path), currents(data))


def test_the_citation_names_this_version():
    assert f"\nversion: {faultflux.__version__}\n" in (Path(__file__).parents[2] / "CITATION.cff").read_text()


def test_fresh_motors_are_those_of_generate_under_any_number_of_workers(data):
    torch = pytest.importorskip("torch")
    from faultflux.simulated_dataset import SimulatedDataset

    dataset, runs = SimulatedDataset(STUDY, length=200, windows_per_run=2), currents(data)
    alone = torch.utils.data.DataLoader(dataset, batch_size=3)
    shared = torch.utils.data.DataLoader(dataset, batch_size=3, num_workers=2, persistent_workers=True)
    found = []
    for window, label in dataset:
        (name,) = [name for name, values in runs.items() if window.numpy().T.tobytes() in values.tobytes()]
        assert name.startswith(dataset.classes[label])
        found.append(name)
    assert sorted(found) == sorted(2 * [*runs])
    first = list(shared)
    torch.testing.assert_close(first, list(alone), rtol=0, atol=0)
    dataset.set_epoch(1)
    second = list(shared)
    torch.testing.assert_close(second, list(alone), rtol=0, atol=0)
    assert not torch.equal(first[0][0], second[0][0])


def test_a_point_that_no_motor_reaches_is_an_error():
    pytest.importorskip("torch")
    from faultflux.simulated_dataset import SimulatedDataset

    with pytest.raises(InputError, match="no motor can run at"):
        SimulatedDataset(STUDY, length=100, operation={"speed": 3000, "load": 60})[0]
