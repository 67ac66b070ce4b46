"""From a machine to its data sheet, and back."""

import tomllib

import numpy as np
import pytest
from random_machines import random_machine
from rig import machine_table, run_study, values

from faultflux import InputError
from faultflux.characteristics.sheet import sheet_of
from faultflux.cli import main
from faultflux.datasheet import datasheet, describe
from faultflux.fem import load_machine
from faultflux.fit import fit
from faultflux.solve import solve

SERVO = {"poles": 8, "resistance": 0.208, "ld": 1.44e-3, "lq": 1.44e-3, "back_emf": 62.6}
SERVO["rating"] = {"torque": 12, "speed": 3000, "current": 12, "dc_link": 400, "inertia": 0.004}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return tmp_path_factory.mktemp("sheet") / "sheet.html"


@pytest.fixture(scope="module")
def sheet(page):
    return datasheet(machine_table("ipm-9s8p") | {"name": "<b>mine</b>"}, page)


def test_the_back_emf_is_the_slope_of_the_flux_between_two_lines(sheet):
    angles, emf = np.arange(90.0), sheet["details"]["back_emf"]
    flux = solve("ipm-9s8p", np.column_stack([angles, np.zeros((90, 3))])).flux_linkage @ [1, -1, 0]
    voltage = np.fft.irfft(np.fft.rfft(flux) * 4j * np.arange(46)) * 1000 * np.pi / 30
    assert emf["voltage"][:-1:2] == pytest.approx(voltage, abs=0.01 * voltage.max())
    assert sheet["back_emf"] * np.hypot(1, emf["distortion"]) == pytest.approx(voltage.std(), rel=0.002)


def test_the_drive_draws_the_current_and_reaches_the_torque_that_the_sheet_says(sheet):
    mtpa, envelope = sheet["details"]["mtpa"], sheet["details"]["envelope"]
    drawn = np.sqrt(np.mean(values(run_study(load=8, mode="torque")) ** 2))
    assert drawn == pytest.approx(np.interp(8, mtpa["torque"], mtpa["current"]), rel=0.02)
    most = np.interp(6000, envelope["speed"], envelope["torque"])
    reason = run_study(speed=6000, load=1.05 * most, mode="torque").attrs["reason"]
    assert float(reason.split("allow ")[1].split()[0]) == pytest.approx(most, rel=0.02)


def test_the_page_and_the_faults_that_show(sheet, page):
    assert sheet["details"]["faults"]["static_eccentricity"]["shows"] == "clearly"
    assert -4 in sheet["details"]["faults"]["static_eccentricity"]["orders"]
    text = page.read_text("utf-8")
    assert text.count("<svg") == 8 and "<b>mine" not in text


def test_a_delta_has_the_sheet_of_its_equivalent_star():
    star = sheet_of(load_machine("ipm-9s8p"))
    changes = {"winding__connection": "delta", "rating__current": star.rating.current * 3**0.5}
    delta = sheet_of(load_machine(machine_table("ipm-9s8p", **changes)))
    assert (3 * delta.resistance, 3 * delta.lq, 3**0.5 * delta.back_emf) == pytest.approx(
        (star.resistance, star.lq, star.back_emf)
    )


def assert_meets(machine, wanted):
    found = sheet_of(load_machine(machine))
    assert found.back_emf == pytest.approx(wanted["back_emf"], rel=0.02)
    for key in ("ld", "lq", "resistance"):
        assert getattr(found, key) == pytest.approx(wanted[key], rel=0.05)


def test_what_datasheet_prints_is_fitted_from_the_command_line(sheet, tmp_path, capsys):
    (tmp_path / "sheet.toml").write_text(describe(sheet), "utf-8")
    arguments = ["fit", str(tmp_path / "sheet.toml"), "-o", str(tmp_path / "mine.toml")]
    assert main(arguments) == 0 and "Assumed" in capsys.readouterr().out
    assert_meets(tmp_path / "mine.toml", sheet)
    assert tomllib.loads((tmp_path / "mine.toml").read_text("utf-8"))["stator"]["slots"] == 9
    assert main(arguments) == main([*arguments[:3], arguments[1], "--force"]) == 2


def test_a_random_delta_is_fitted():
    wanted = sheet_of(load_machine(random_machine(43))).model_dump()
    assert_meets(fit(wanted).machine, wanted)


def test_without_slots_the_likely_ones_are_named():
    fitted = fit(SERVO)
    assert_meets(fitted.machine, SERVO)
    assert (fitted.machine["stator"]["slots"], fitted.machine["magnet"]["shape"]) == (12, "surface")
    assert any(note.startswith("9 slots: 72 detents") for note in fitted.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ld": 1.44}, "ld: .* give H"),
        ({"back_emf": 0.0626}, "back_emf: "),
        ({"resistance": 208}, "resistance: "),
        ({"slots": 10}, "slots: 10 give no balanced winding"),
        ({"slots": 12, "lq": 0.4e-3}, "no usual motor with 12 slots"),
    ],
)
def test_a_sheet_that_cannot_be_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        fit(SERVO | changes)
