"""The FEMM back end: write a problem file, have pyfemm solve it, and take slopes by finite differences."""

import contextlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from faultflux.errors import InputError
from faultflux.fem.femm.problem_file import ROTOR_GROUP, FemmCircuit, copper_blocks, femm_problem
from faultflux.fem.field.model import (
    FORCE,
    SLOPES,
    TORQUE,
    TORQUE_AND_FORCE,
    VALUE,
    FieldPoint,
    FieldSolution,
    Numerics,
    Sources,
)
from faultflux.fem.machines.parameters import Machine
from faultflux.units import MM

CURRENT_STEP, STRENGTH_STEP = 0.01, 0.005  # of the rated ampere-turns of a coil, and of the remanence
HOW_TO_INSTALL = (
    "install FEMM 4.2 from www.femm.info (on Linux and macOS under Wine, with FAULTFLUX_FEMM set to the "
    "folder of femm.exe if that is not ~/.wine/drive_c/femm42/bin)"
)


class FemmModel:
    def __init__(self, machine: Machine, numerics: Numerics) -> None:
        if importlib.util.find_spec("femm") is None:
            raise InputError(f'the femm back end needs pyfemm: pip install ".[femm]", and {HOW_TO_INSTALL}')
        self._machine, self._numerics, self._blocks = machine, numerics, copper_blocks(machine)

    def solve(self, point: FieldPoint, start: None = None) -> FieldSolution:
        return self._solve_all([point])[0]

    def linearise(
        self, point: FieldPoint, sources: Sources, start: None = None, rough: bool = False
    ) -> tuple[np.ndarray, None]:
        coil = (
            self._machine.rated_phase_current
            * self._machine.winding.turns
            / self._machine.winding.parallel_branches
        )
        currents = CURRENT_STEP * coil / abs(sources.ports).max(axis=1)
        points = [
            point._replace(ampere_turns=point.ampere_turns + i * port)
            for i, port in zip(currents, sources.ports)
        ]
        points += [
            point._replace(strengths=point.strengths + STRENGTH_STEP * piece) for piece in sources.pieces
        ]
        table = np.array(
            [np.append(sources.ports @ s.side_flux, s.forces) for s in self._solve_all([point, *points])]
        ).T
        table[:, SLOPES] = (table[:, SLOPES] - table[:, [VALUE]]) / np.append(
            currents, [STRENGTH_STEP] * len(sources.pieces)
        )
        inductance = table[sources.flux_rows, sources.current_columns]
        inductance[:] = (inductance + inductance.T) / 2
        return table, None

    def _solve_all(self, points: Sequence[FieldPoint]) -> list[FieldSolution]:
        with tempfile.TemporaryDirectory(prefix="faultflux-", ignore_cleanup_errors=True) as name:
            files = [f"point{number}.fem" for number in range(len(points))]
            for file, point in zip(files, points):
                windings = [
                    FemmCircuit(f"block{number}", float(block @ point.ampere_turns), block / block.sum())
                    for number, block in enumerate(self._blocks)
                ]
                Path(name, file).write_text(
                    femm_problem(self._machine, point, windings, self._numerics.mesh_size)
                )
            arguments = [_femm_folder(), str(len(self._blocks)), str(ROTOR_GROUP), *files]
            results = _run_client(Path(name), arguments, self._numerics.timeout * len(points))
        solutions = []
        for point, row in zip(points, np.array(results)):
            centre, force = point.offset * self._machine.rotor.air_gap * MM, complex(*row[FORCE])
            row[TORQUE] -= (centre.conjugate() * force).imag  # FEMM takes torque about the origin
            solutions.append(FieldSolution(row[: len(self._blocks)] @ self._blocks, row[TORQUE_AND_FORCE]))
        return solutions


def _femm_folder() -> str:
    """In full, since the client runs in another folder. Empty, it lets pyfemm look in the usual places."""
    folder = os.environ.get("FAULTFLUX_FEMM", "")
    return folder and str(Path(folder).expanduser().absolute())


def _run_client(folder: Path, arguments: list[str], timeout: float) -> list[list[float]]:
    """Under Wine all clients talk through the same two files, so they take turns."""
    windows, log, results = sys.platform == "win32", folder / "client.log", folder / "results.json"
    turn = (
        contextlib.nullcontext()
        if windows
        else FileLock(user_cache_path("faultflux", ensure_exists=True) / "femm.lock")
    )
    command = [sys.executable, "-P", str(Path(__file__).with_name("client.py")), *arguments]
    with turn, log.open("wb") as output:
        client = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            client.wait(timeout)
        except subprocess.TimeoutExpired:
            if not results.exists():
                raise InputError(
                    f"FEMM gave no answer in {timeout:g} s; if it is only slow, raise the timeout"
                ) from None
        finally:
            client.kill()
            if sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(client.pid, signal.SIGKILL)  # and the FEMM that it started
            client.wait()
    if not results.exists():
        cause = (log.read_text(errors="replace").strip().splitlines() or ["no message"])[-1]
        raise InputError(f"FEMM could not be used ({cause}); {HOW_TO_INSTALL}")
    return json.loads(results.read_text())
