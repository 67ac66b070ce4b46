"""CPU time for one simulated second of a switched drive at 10 kHz, on one core, beside motulator.

    python benchmarks/drive.py [--cold]

`--cold` also times the default study from an empty cache, on all cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from motulator.drive import model
from motulator.drive.control import sm

from faultflux.control.drive import simulate
from faultflux.control.loop import Demand
from faultflux.generate import generate
from faultflux.simulation import Simulator
from faultflux.studies import load_study
from faultflux.studies.runs import batches, draw_batch

SPEED, LOAD = 2870, 5.0  # rpm, N·m


def motulator(seconds=0.25):
    """Sensored vector control of a machine like ipm-9s8p, with carrier comparison at 10 kHz."""
    constants = {"n_p": 4, "R_s": 0.155, "L_d": 3.1e-3, "L_q": 4.1e-3, "psi_f": 0.093}
    machine, mechanics = model.SynchronousMachinePars(**constants), model.MechanicalSystem(J=0.005)
    mechanics.set_external_load_torque(lambda t: LOAD + 0 * t)
    converter = model.VoltageSourceConverter(320, model.CarrierComparison())
    encoder = model.DriveSensors(theta_M=model.Sensor())
    drive = model.Drive(model.SynchronousMachine(machine), mechanics, converter, sensors=encoder)
    limits = sm.CurrentVectorControllerCfg(i_s_max=35, sensorless=False, T_s=50e-6)
    speed_loop = sm.SpeedController(J=0.005, alpha_s=2 * np.pi * 4)
    control = sm.VectorControlSystem(sm.CurrentVectorController(machine, limits), speed_loop)
    control.set_speed_ref(lambda t: SPEED * np.pi / 30)
    simulation = model.Simulation(drive, control, show_progress=False)
    start = time.process_time()
    simulation.simulate(t_stop=seconds)
    return (time.process_time() - start) / seconds


def drive_loop(machine="ipm-9s8p", faults=(), direct=False, seconds=5.0):
    """The loop alone, with typical sensors, dead time and a motor of a fleet."""
    study = load_study({"machine": machine, "variation": {"drive": False}, "classes": {"x": list(faults)}})
    setup, points, _ = draw_batch(study, next(batches(study)))
    stages = Simulator(setup._replace(direct=direct)).stages(points[4])  # at the rated speed

    def timed(periods):
        noise = np.random.default_rng(0).standard_normal((periods, 3))
        demand = Demand(
            np.full(periods + 1, SPEED * np.pi / 30), np.full(periods + 1, LOAD), noise, 1e4, 1, 0
        )
        start = time.process_time()
        simulate(demand, stages, 0.0)
        return (time.process_time() - start) / periods * 1e4

    timed(2 if direct else round(seconds * 1e4))  # fills the map
    return timed(round(seconds * 1e4))


def command(*arguments):
    """Wall and CPU seconds of a faultflux command, its start included."""
    before, start = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run([sys.executable, "-m", "faultflux", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        data = str(Path(folder, "data.h5"))
        if parser.parse_args().cold:
            os.environ["FAULTFLUX_CACHE"] = str(Path(folder, "cache"))
            print(f"default study, empty cache: {command('generate', '-o', data)[0]:.0f} s")
        runs = generate("default", data, force=True, progress=False).runs
        print(f"default study, full cache: {command('generate', '-o', data, '--force')[0]:.1f} s")
        print(f"--help: {command('--help')[0]:.2f} s; info: {command('info', data)[0]:.2f} s")
        peer = motulator()
        print(f"motulator: {peer:.1f} s")
        times = {
            "drive loop": drive_loop(),
            "faultflux generate --jobs 1, for each second kept": command(
                "generate", "-o", data, "--force", "--jobs", "1"
            )[1]
            / (runs * load_study("default").keys.duration),
            "drive loop with a short": drive_loop(faults=[{"turn_short": 0.05, "resistance": 0.5}]),
            "drive loop with three parallel branches": drive_loop("ipm-36s6p"),
        }
    for name, seconds in times.items():
        print(f"{name}: {1000 * seconds:.1f} ms, {peer / seconds:.0f} × motulator")
    print(f"direct coupling: {drive_loop(direct=True, seconds=0.3):.0f} s")


if __name__ == "__main__":
    main()
