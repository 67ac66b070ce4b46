"""A machine's look-up tables, loaded by motulator and compared with `solve`."""

import re
import shutil
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from rig import COARSE, machine_table, space_vector
from scipy.io import loadmat
from scipy.optimize import newton

from faultflux.cli import main
from faultflux.config import builtin_text
from faultflux.control.circuit import PHASES
from faultflux.errors import InputError
from faultflux.export import export, export_flux_map
from faultflux.fem import load_machine
from faultflux.solve import solve

SETTINGS = COARSE | {"angle_step": 1}
SMALL = machine_table("ipm-9s8p", rating__overload=1.0)


def solved(machine, current, angles, faults=()):
    """Flux linkage as d + jq with the end windings', and torque, at one phase current d + jq."""
    machine = load_machine(machine)
    d_axis = np.exp(1j * machine.pole_pairs * np.radians(angles))
    phases = np.real(np.outer(current * d_axis, PHASES.conj()))

    def at(circulating):
        points = np.column_stack([angles, phases + circulating[:, None]])
        field = solve(machine, points, faults, mesh_size=COARSE["mesh_size"])
        return field, field.flux_linkage.mean(axis=1) + machine.winding.end_inductance * circulating

    circulating = np.zeros(len(angles))
    if machine.winding.connection == "delta":  # the current round it that leaves it no flux linkage
        circulating = newton(lambda current: at(current)[1], circulating + 1, tol=0.01)
    field = at(circulating)[0]
    return space_vector(field.flux_linkage) / d_axis + machine.winding.end_inductance * current, field.torque


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    machine = tmp_path_factory.mktemp("map") / "small.toml"
    machine.write_text(re.sub(r"(?m)^overload.*", "", builtin_text("ipm-9s8p")) + "overload = 1", "utf-8")
    options = [f"--{key.replace('_', '-')}={value}" for key, value in SETTINGS.items()]
    assert main(["export", str(machine), "-o", str(machine.with_name("map.mat")), *options]) == 0
    return machine.with_name("map.mat")


def test_motulator_imports_it(path):
    from motulator.drive import utils

    imported = utils.import_syre_data(path)
    currents, fluxes = imported.i_s_dq, imported.psi_s_dq
    place = np.unravel_index(abs(currents - (-0.4 + 0.65j) * currents.imag.max()).argmin(), currents.shape)
    current, flux, torque = (x[place] for x in (currents, fluxes, imported.tau_M))
    assert current.real < -5 and current.imag > 10
    expected_flux, expected_torque = solved(SMALL, current, np.arange(12) * 15 / 12)
    assert flux == pytest.approx(expected_flux.mean(), rel=5e-3)
    assert torque == pytest.approx(expected_torque.mean(), rel=5e-3)
    by_flux = 1.5 * 4 * (currents * fluxes.conj()).imag
    np.testing.assert_allclose(by_flux, imported.tau_M, atol=0.01 * imported.tau_M.max())


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs Octave")
def test_octave_looks_up_between_the_breakpoints(path):
    script = "load map.mat; disp(interpn(id, iq, angle, flux_q, -4, 11, 33.3))"
    printed = subprocess.run(["octave-cli", "--eval", script], cwd=path.parent, capture_output=True).stdout
    assert float(printed) == pytest.approx(solved(SMALL, -4 + 11j, [33.3])[0].imag[0], rel=0.02)


def test_rows_hold_the_same_table(path, tmp_path):
    export_flux_map(SMALL, tmp_path / "map.parquet", **SETTINGS)
    rows, tables = pq.read_table(tmp_path / "map.parquet"), loadmat(path, squeeze_me=True)
    assert tables["angle"][[0, -1]].tolist() == [0, 90] and tables["id"][20] == 0
    [row] = rows.slice(np.ravel_multi_index((3, 30, 7), tables["torque"].shape), 1).to_pylist()
    point = {"id": tables["id"][3], "iq": tables["iq"][30], "angle": tables["angle"][7]}
    assert row == point | {name: tables[name][3, 30, 7] for name in ("flux_d", "flux_q", "torque")}


def test_a_faulty_delta_is_given_as_its_equivalent_star(tmp_path):
    machine = machine_table(
        "ipm-9s8p", winding__connection="delta", rating__overload=1.0, rating__current=12.5 * 3**0.5
    )
    faults = ["demagnetization=0.5, poles=[1, 2]"]
    export_flux_map(machine, tmp_path / "map.mat", fault=faults, **COARSE)
    tables = loadmat(tmp_path / "map.mat", squeeze_me=True)
    assert tables["angle"][-1] == 360
    assert tables["resistance"] == pytest.approx(machine["winding"]["resistance"] / 3)
    some = np.s_[5, 30, 1::28]  # at a node of the coarse map, and at angles that it solved
    current = (tables["id"][some[0]] + 1j * tables["iq"][some[1]]) / 3**0.5
    # Line a's current lags phase a's by 30 electrical degrees.
    flux, torque = solved(machine, current, tables["angle"][some[2]] + 30 / 4, faults)
    assert np.ptp(flux.real) > 0.05 * flux.real.mean()
    np.testing.assert_allclose(tables["flux_d"][some] + 1j * tables["flux_q"][some], flux / 3**0.5, rtol=5e-3)
    np.testing.assert_allclose(tables["torque"][some], torque, rtol=5e-3)


@pytest.mark.parametrize(
    ("machine", "name", "options", "cause"),
    [
        ("ipm-9s8", "map.mat", {}, "did you mean 'ipm-9s8p'"),
        ("ipm-9s8p", "folder", {}, "name a .mat"),
        ("ipm-9s8p", "map.mat", {"fault": "turn_short=0.1"}, "turn_short: changes the motor's shorts"),
        ("ipm-9s8p", "map.mat", {"mesh_size": 0}, "mesh_size"),
        ("ipm-9s8p", "map.mat", {"encoder": "swt"}, "--encoder: does not apply"),
    ],
)
def test_refusals(tmp_path, machine, name, options, cause):
    with pytest.raises(InputError, match=cause):
        export(machine, tmp_path / name, **options)
    assert not any(tmp_path.iterdir())
