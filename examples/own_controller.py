"""The default machine under motulator's vector control, with an encoder and without.

pip install motulator
python examples/own_controller.py [FOLDER]
"""

import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from motulator.drive.control import sm

from faultflux.generate import generate

CONSTANTS = {"n_p": 4, "R_s": 0.155, "L_d": 3.1e-3, "L_q": 4.1e-3, "psi_f": 0.093}  # of ipm-9s8p
INERTIA, MOST_CURRENT = 0.005, 30  # kg·m², A
POLE_PAIRS = CONSTANTS["n_p"]


class Motulator:
    """One run's control law: readings in, three voltages out. It is built when the first sample comes."""

    def __init__(self, pwm_frequency, sensorless=False, current_bandwidth=200):
        self.options = {"T_s": 1 / pwm_frequency, "sensorless": sensorless}
        self.options["alpha_c"] = 2 * np.pi * current_bandwidth
        self.control = self.readings = None

    def __call__(self, sample):
        self.sample = sample
        if self.control is None:
            self.control, self.readings = self._build()
        _, duties = self.control(self.readings, True)
        return (np.array(duties) - 0.5) * sample.dc_link

    def _reading(self, name):
        return lambda *_: getattr(self.sample, name)

    def _back_emf(self):
        return 1j * POLE_PAIRS * self.sample.speed * CONSTANTS["psi_f"]

    def _build(self):
        limits = sm.CurrentVectorControllerCfg(i_s_max=MOST_CURRENT, **self.options)
        current_loop = sm.CurrentVectorController(sm.SynchronousMachinePars(**CONSTANTS), limits)
        speed_loop = sm.SpeedController(J=INERTIA, alpha_s=2 * np.pi * 4)
        control = sm.VectorControlSystem(current_loop, speed_loop)
        control.set_speed_ref(self._reading("speed_demand"))
        # The shaft is turning already, so both loops and the observer start from there.
        speed_loop.u_i = (speed_loop.k_p - speed_loop.k_t) * self.sample.speed
        current_loop.current_ctrl.u_i = self._back_emf()
        current_loop.observer.w_M = self.sample.speed
        current_loop.observer.flux_observer.theta_m = POLE_PAIRS * self.sample.angle
        names = {"i_c": "current", "u_dc": "dc_link", "w_M": "speed", "theta_M": "angle"}
        sensors = {key: SimpleNamespace(sample=self._reading(name)) for key, name in names.items()}
        return control, SimpleNamespace(sensors=SimpleNamespace(**sensors))


def main(folder, motors=2):
    study = {
        "motors": motors,
        "duration": 0.3,
        "drive": {"pwm_frequency": 8000},
        "operation": {"speed": [1200, 2400], "load": 5},
        "classes": {"healthy": [], "eccentric": [{"static_eccentricity": 0.2}]},
    }
    return [
        generate(
            study, Path(folder, f"{name}.h5"), force=True, controller=partial(Motulator, 8000, sensorless)
        )
        for name, sensorless in (("sensored", False), ("sensorless", True))
    ]


if __name__ == "__main__":
    for generated in main(*sys.argv[1:] or ["."]):
        print(f"{generated.path}: {generated.runs} runs")
