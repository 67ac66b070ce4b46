"""The Prius motor against xfemm's solves on 84,000 nodes, by both back ends."""

import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from faultflux import InputError
from faultflux.solve import solve

needs_femmcli = pytest.mark.skipif(not shutil.which("femmcli"), reason="needs xfemm's femmcli on the PATH")
posix = pytest.mark.skipif(sys.platform == "win32", reason="stands in for Wine")


@pytest.fixture(scope="module")
def cases():
    with Path(__file__).with_name("prius2004_xfemm.csv").open() as file:
        return {row["case"]: row for row in csv.DictReader(file)}


def numbers(row, *keys):
    return np.array([float(row[key]) for key in keys])


def solve_case(row, **options):
    faults = [{"static_eccentricity": float(row["static_eccentricity"])}]
    if row["poles"]:
        faults.append(
            {"demagnetization": float(row["demagnetization"]), "poles": [*map(int, row["poles"].split())]}
        )
    return solve("prius-2004", numbers(row, "angle", "ia", "ib", "ic"), faults, **options)


def assert_within_tolerance(row, flux, torque, force):
    wanted = numbers(row, "psi_a", "psi_b", "psi_c")
    assert abs(flux - wanted).max() <= 0.01 * abs(wanted).max(), row["case"]
    assert abs(torque - float(row["torque"])) <= 0.02 * abs(float(row["torque"])) + 0.5, row["case"]
    pull = numbers(row, "force_x", "force_y")
    assert np.linalg.norm(force - pull) <= 0.03 * np.linalg.norm(pull) + 5, row["case"]


def test_flux_torque_and_force(cases):
    assert len(cases) >= 17
    for row in cases.values():
        assert_within_tolerance(row, *(value[0] for value in solve_case(row)[:3]))


def test_the_change_in_each_coil_group(cases):
    columns = [f"psi_a_group{number}" for number in range(1, 5)]
    faulty = [name for name in cases if not name.startswith("healthy")]
    assert len(faulty) >= 6
    for name in faulty:
        pair = cases[name], cases["healthy_noload_th0" if "noload" in name else "healthy_150A_45"]
        wanted = numbers(pair[0], *columns) - numbers(pair[1], *columns)
        change = np.subtract(*(solve_case(row).group_flux_linkage[0, 0] for row in pair))
        assert abs(change - wanted).max() <= 0.05 * abs(wanted).max(), name


FEMM_CASES = ["healthy_noload_th1.875", "ecc20_150A_45", "demag_pair25_150A_45"]

# pyfemm writes each call to ifile.txt as flput(CALL), and reads the values from ofile.txt.
SERVE_FILES = """
function flput(...)
  local text = "["
  for k = 1, arg.n do text = text .. " " .. tostring(arg[k]) end
  writeto(FOLDER .. "/answer.txt") write(text .. " ]") writeto()
  rename(FOLDER .. "/answer.txt", FOLDER .. "/ofile.txt")
end
function quit() finished = 1 end
while not finished do
  local file, call = openfile(FOLDER .. "/ifile.txt", "r"), ""
  if file then call = read(file, "*a") closefile(file) end
  if call ~= "" then remove(FOLDER .. "/ifile.txt") dostring(call) else execute("sleep 0.01") end
end
"""


@pytest.fixture
def wine(tmp_path, monkeypatch):
    """Install a shell command as `wine femm.exe`."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("FAULTFLUX_FEMM", str(tmp_path))

    def install(command):
        (tmp_path / "wine").write_text(f"#!/bin/sh\nexec {command}\n")
        (tmp_path / "wine").chmod(0o755)

    return install


@pytest.fixture
def femmcli(wine, tmp_path):
    (tmp_path / "serve.lua").write_text(f'FOLDER = "{tmp_path}"\n{SERVE_FILES}')
    wine(f"femmcli -q --lua-script={tmp_path}/serve.lua")


@needs_femmcli
@posix
@pytest.mark.parametrize("name", FEMM_CASES)
def test_the_femm_back_end(cases, femmcli, name):
    assert_within_tolerance(cases[name], *(value[0] for value in solve_case(cases[name], backend="femm")[:3]))


@needs_femmcli
@posix
def test_femm_gives_a_map_the_same_slopes(femmcli):
    from faultflux.fem import load_machine
    from faultflux.fem.backends import field_model
    from faultflux.fem.field.model import FieldPoint, Numerics
    from faultflux.fem.maps.flux_map import FluxMap, MapContents
    from faultflux.fem.maps.symmetry import ampere_turns

    machine = load_machine("ipm-9s8p")
    sources = FluxMap(machine, Numerics(), MapContents(magnets=False)).sources
    point = FieldPoint(0.1, 0.2 + 0.1j, ampere_turns(machine, 0.1, 10j), np.ones(64))
    ours, theirs = (
        field_model(machine, Numerics(backend=b)).linearise(point, sources)[0] for b in ("skfem", "femm")
    )
    for part in np.s_[:3, 0], np.s_[:3, 1:], np.s_[3, 0], np.s_[3, 1:], np.s_[4:, 0]:
        assert abs(ours[part] - theirs[part]).max() < 0.03 * abs(ours[part]).max()


@needs_femmcli
@pytest.mark.parametrize("name", FEMM_CASES[1:])
def test_the_saved_file_solves_alike(cases, tmp_path, name):
    solve_case(cases[name], save=tmp_path / "model.fem")
    (tmp_path / "run.lua").write_text(
        'open("model.fem") mi_analyze(1) mi_loadsolution() mo_groupselectblock(1) stress = mo_blockintegral\n'
        "function flux(name) local i, v, psi = mo_getcircuitproperties(name) return psi end\n"
        'print(flux("A"), flux("B"), flux("C"), stress(22), stress(18), stress(19))'
    )
    done = subprocess.run(
        ["femmcli", "-q", "--lua-script=run.lua"], cwd=tmp_path, capture_output=True, text=True
    )
    result = np.array(done.stdout.splitlines()[-1].split(), float)
    assert_within_tolerance(cases[name], result[:3], result[3], result[4:])


def test_a_saved_file_holds_the_faults_without_femm(tmp_path):
    faults = ["demagnetization=0.25, poles=[1]", "turn_short=0.2, phase='b'"]
    solve("ipm-9s8p", [0, 10, -4, -6], faults, short_current=30, save=tmp_path / "model.fem")
    text = (tmp_path / "model.fem").read_text()
    assert '"magnet at 75 %"' in text
    assert '"B shorted coil 1"\n    <TotalAmps_re> = -22' in text
    assert f"[NumBlockLabels] = {1 + 9 * 3 + 1 + 2 + 8 * (8 + 2)}\n" in text


@posix
def test_a_dead_femm_is_a_time_out(wine):
    wine("sleep 60")
    start = time.monotonic()
    with pytest.raises(InputError, match="no answer in 1 s"):
        solve("ipm-9s8p", [0, 0, 0, 0], backend="femm", timeout=1)
    assert time.monotonic() - start < 50


STAND_IN_FEMM = """
import pathlib, sys, time
assert sys.argv[2:] == ["-filelink"]
call, answer = (pathlib.Path(sys.argv[1]).with_name(name) for name in ("ifile.txt", "ofile.txt"))
while True:
    if call.exists() and (text := call.read_text()):
        call.unlink()
        answer.with_suffix(".draft").write_text("[ 0 0 0 ]" if "circuit" in text else "[ 7 ]")
        answer.with_suffix(".draft").rename(answer)
    time.sleep(0.001)
"""


@posix
def test_femm_may_be_in_a_relative_folder_with_a_space(wine, monkeypatch, tmp_path):
    (tmp_path / "stand_in.py").write_text(STAND_IN_FEMM)
    wine(f'"{sys.executable}" "{tmp_path}/stand_in.py" "$@"')
    (tmp_path / "Program Files (x86)").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAULTFLUX_FEMM", "Program Files (x86)")
    assert solve("ipm-9s8p", [0, 0, 0, 0], backend="femm", timeout=30).torque[0] == 7


@posix
def test_a_missing_femm_says_what_to_install(wine, monkeypatch, tmp_path):
    wine("true")
    monkeypatch.setenv("FAULTFLUX_FEMM", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="install FEMM"):
        solve("ipm-9s8p", [0, 0, 0, 0], backend="femm")


def test_a_missing_pyfemm_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "femm", None)
    with pytest.raises(InputError, match=r"\[femm\]"):
        solve("servo-750w", [0, 0, 0, 0], backend="femm")
