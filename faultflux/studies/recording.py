"""From the drive's log to the signals of a dataset, all on the same sampling instants."""

import math

import numpy as np

from faultflux.control.circuit import PHASES, Circuit
from faultflux.control.loop import Log
from faultflux.control.sensors import read_currents
from faultflux.fem.machines.winding import lay_out
from faultflux.store.dataset import Signal
from faultflux.studies.coupling import Probe, coils_of, probes_for
from faultflux.studies.draws import stream
from faultflux.studies.fleet import Motor
from faultflux.studies.study import Study
from faultflux.studies.timing import Timeline, resample
from faultflux.studies.vibrating import Shaker
from faultflux.units import RPM


class Recorder:
    """Times are in PWM periods. Signals are put on a grid of `fine` points a period, then resampled."""

    def __init__(
        self, study: Study, motor: Motor, number: int, circuit: Circuit, time: Timeline, log: Log
    ) -> None:
        self.study, self.motor, self.number = study, motor, number
        self.circuit, self.time, self.log = circuit, time, log
        self.steps = len(log.mean_currents) // time.periods
        self.fine = max(1, len(log.ripple) // time.periods)
        self.kept = slice((time.settled - time.margin) * self.fine, (time.periods - 1) * self.fine)
        self.times = np.arange(self.kept.start, self.kept.stop) / self.fine

    def signals(self, shaker: Shaker | None, random: np.random.Generator) -> dict[str, Signal]:
        log, circuit, keys = self.log, self.circuit, self.study.keys
        torque = self._on_grid(log.outputs[:, 0], 1 / self.steps)
        if self.fine == 1:
            currents = log.currents[:: self.steps][self.kept]
            measured = self._sampled(log.samples["current"][self.kept])
            in_shorts = self._centred(log.mean_currents[:, circuit.winding_loops :])
        else:
            currents = log.ripple[self.kept]
            measured = np.ascontiguousarray(self._sampled(currents @ circuit.terminals.T))
            read_currents(self.motor.sensors, measured, random.standard_normal(measured.shape))
            in_shorts = currents[:, circuit.winding_loops :]
            torque = torque + log.switching[self.kept, 0]
        command = self._sampled(self._on_grid(log.samples["voltage"], 1.0, 0.5))
        speed = self._sampled(self._on_grid(log.samples["speed"], 1.0))
        signals = {
            "current": _signal(measured, "A", ("a", "b", "c")),
            "voltage": _signal((command[:, None] * PHASES.conj()).real, "V", ("a", "b", "c")),
            "speed": _signal(speed / RPM, "rpm", ("speed",)),
            "angle": _signal(self._angle(), "rad", ("angle",)),
            "torque": _signal(self._sampled(torque), "N·m", ("torque",), measurable=False),
        }
        if circuit.winding_loops > 2:  # parallel branches, or a delta
            parallel = len(circuit.branch_currents) // 3
            names = tuple(f"{phase}{branch + 1}" for phase in "abc" for branch in range(parallel))
            branches = self._sampled(currents @ circuit.branch_currents.T)
            signals["branch_current"] = _signal(branches, "A", names, measurable=False)
        if in_shorts.shape[1]:
            names = tuple(f"short {number + 1}" for number in range(in_shorts.shape[1]))
            signals["fault_current"] = _signal(self._sampled(in_shorts), "A", names, measurable=False)
        first = 1
        for probe in probes_for(self.study.machine, keys.record):
            flux = log.outputs[:, first : (first := first + len(probe.channels))]
            signals[probe.name] = _signal(self._probe_voltage(probe, flux, random), "V", probe.channels)
        if "force" in keys.record:
            force = self._sampled(self._on_grid(log.outputs[:, first : first + 2], 1 / self.steps))
            signals["force"] = _signal(force, "N", ("x", "y"), measurable=False)
        if shaker:
            names = tuple(sensor.name for sensor in shaker.keys.sensors)
            signals["vibration"] = _signal(shaker.record(log, random), "m/s²", names)
        return signals

    def _on_grid(self, values: np.ndarray, interval: float, first: float = 0.0) -> np.ndarray:
        """Interpolate values that are `interval` apart, from the time `first` on."""
        if self.fine == 1 and not first:
            return values[:: round(1 / interval)][self.kept]
        position = (self.times - first) / interval
        index = np.floor(position).astype(int)
        share = (position - index).reshape(-1, *[1] * (values.ndim - 1))
        return (1 - share) * values[index] + share * values[index + 1]

    def _centred(self, step_means: np.ndarray) -> np.ndarray:
        """A pulsed quantity as its mean over a PWM period, at the grid's instants."""
        period_means = step_means.reshape(self.time.periods, self.steps, step_means.shape[1]).mean(axis=1)
        return self._on_grid(period_means, 1.0, 0.5)

    def _sampled(self, values: np.ndarray) -> np.ndarray:
        rate = round(self.study.keys.drive.pwm_frequency) * self.fine
        return resample(
            values, self.time.margin * self.fine, rate, round(self.study.sample_rate), self.study.samples
        )

    def _angle(self) -> np.ndarray:
        read, periods_per_sample = (
            self.log.samples["angle"],
            self.study.keys.drive.pwm_frequency / self.study.sample_rate,
        )
        instants = self.time.settled + np.arange(self.study.samples) * periods_per_sample
        angle = np.interp(instants, np.arange(len(read)), read)
        return angle - 2 * math.pi * np.floor(angle / (2 * math.pi))

    def _probe_voltage(self, probe: Probe, flux: np.ndarray, random: np.random.Generator) -> np.ndarray:
        machine, keys, log = self.study.machine, self.study.keys, self.log
        coils = coils_of(machine, self.motor.resistance)
        linked = flux + log.currents @ (coils.end_inductance * probe.coils @ self.circuit.coil_currents).T
        drop = log.mean_currents @ (probe.coils * coils.resistance @ self.circuit.coil_currents).T
        voltage = self._sampled(
            self._centred(drop + np.diff(linked, axis=0) * self.steps * keys.drive.pwm_frequency)
        )
        # A probe's sensor is scaled to its share of the phase voltage.
        layout = lay_out(machine)
        in_coils = abs(probe.coils).sum(axis=1) + probe.teeth.sum(axis=1) / machine.winding.turns
        rated = machine.rating.dc_link / math.sqrt(3) * in_coils * layout.branches / layout.coils
        gain, offset = stream(keys.seed, self.number, probe.name).uniform(-1, 1, (2, len(rated)))
        errors = keys.sensors.offset * offset + keys.sensors.noise * random.standard_normal(voltage.shape)
        return voltage * (1 + keys.sensors.gain * gain) + rated * errors


def _signal(values: np.ndarray, units: str, channels: tuple[str, ...], measurable: bool = True) -> Signal:
    return Signal(np.ascontiguousarray(values, np.float32), units, channels, measurable)
