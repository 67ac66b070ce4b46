import runpy
from pathlib import Path

import numpy as np
import pytest
from rig import COARSE, IDEAL, orders, values

from faultflux import InputError
from faultflux.control.circuit import PHASES
from faultflux.datasets import open_dataset, read_run
from faultflux.generate import generate
from faultflux.studies import runs

STUDY = IDEAL | {"duration": 0.04, "solver": COARSE, "classes": {"He": []}}
STUDY["operation"] = {"mode": "torque", "speed": 1500, "load": 1}


def holding_8_amperes():
    integral = 0j

    def step(sample):
        nonlocal integral
        d_axis = np.exp(4j * sample.angle)
        error = 8j - 2 / 3 * sample.current @ PHASES / d_axis
        integral += error
        return ((6 * error + integral + 58j) * d_axis / PHASES).real

    return step


def only_run(generated):
    with open_dataset(generated.path) as file:
        return read_run(file, next(iter(file["runs"])))


@pytest.mark.parametrize("coupling", ["mapped", "direct"])
def test_the_law_and_not_the_study_sets_the_current(coupling, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "OWN_SETTLING_TIME", 0.0)
    drive = {"dead_time": 0, "pwm_frequency": 5000, "speed_bandwidth": 60}
    keys = {"coupling": coupling, "drive": drive, "duration": 0.042}
    run = only_run(generate(STUDY, tmp_path / "own.h5", jobs=1, controller=holding_8_amperes, **keys))
    assert orders(run, [4])[0] == pytest.approx(8j, abs=0.02) and run.attrs["coupling"] == coupling


def test_runs_of_another_law_are_not_reused(tmp_path):
    generate(STUDY, tmp_path / "own.h5", jobs=1, controller=holding_8_amperes)
    with pytest.raises(InputError, match="own.h5"):
        generate(STUDY, tmp_path / "own.h5", jobs=1, controller=holding_8_amperes)


@pytest.mark.parametrize(
    ("make", "message"), [(lambda: 3, "must return a function"), (lambda: lambda _: 1j, "three phase")]
)
def test_a_law_of_the_wrong_form_is_refused(make, message, tmp_path):
    with pytest.raises(InputError, match=message):
        generate(STUDY, tmp_path / "own.h5", jobs=1, controller=make)


@pytest.mark.parametrize("sensorless", [False, True])
def test_motulator_holds_the_speed_against_the_load(sensorless, tmp_path):
    law = runpy.run_path(str(Path(__file__).parents[2] / "examples/own_controller.py"))["Motulator"]
    keys = {"operation": {"speed": 1500, "load": 4}, "drive": {"pwm_frequency": 8000}}
    run = only_run(generate(STUDY, tmp_path / "own.h5", 1, controller=lambda: law(8000, sensorless), **keys))
    assert values(run, "speed").mean() == pytest.approx(1500, abs=5)
    assert values(run, "torque").mean() == pytest.approx(4.03, abs=0.1)
