"""From the drive's log to the signals of a dataset, all on the same sampling instants."""

import math
from collections.abc import Mapping

import numpy as np

from faultflux.control.circuit import PHASES
from faultflux.control.drive import Trace, at_step_ends
from faultflux.control.sensors import read_currents
from faultflux.faults import MotorState
from faultflux.fem.machines.winding import lay_out
from faultflux.simulation.coupling import coils_of
from faultflux.simulation.probes import Probe, probes_for
from faultflux.simulation.setup import MotorSetup
from faultflux.simulation.signals import signal_layouts
from faultflux.simulation.timing import Timeline, resample
from faultflux.simulation.vibration import VibrationModel
from faultflux.store.dataset import Signal
from faultflux.units import RPM


class Recorder:
    """Times are in PWM periods. Currents are known at `fine` points a period, and all is then resampled.

    `states` has the motor's state from each PWM period on.
    """

    def __init__(
        self, setup: MotorSetup, states: Mapping[int, MotorState], time: Timeline, trace: Trace
    ) -> None:
        self.setup, self.states, self.time, self.trace = setup, states, time, trace
        self.fine = max(1, len(trace.log.ripple) // time.periods)
        self.kept = slice((time.settled - time.margin) * self.fine, (time.periods - 1) * self.fine)

    def signals(self, vibration: VibrationModel | None, random: np.random.Generator) -> dict[str, Signal]:
        """`random` gives the noise of the sensors that the controller did not read."""
        machine, extra_signals, circuit = (
            self.setup.machine,
            self.setup.recording.extra_signals,
            self.trace.circuit,
        )
        layouts = signal_layouts(
            machine,
            extra_signals,
            vibration.setup.nominal if vibration else None,
            circuit.loops - circuit.winding_loops,
        )
        probes = {probe.name: probe for probe in probes_for(machine, extra_signals)}
        makers = {
            "current": lambda: self._line_currents(random),
            "voltage": self._commanded_voltage,
            "speed": lambda: self._by_period(self.trace.log.samples["speed"]) / RPM,
            "angle": self._angle,
            "torque": lambda: self._output("torque").ravel(),
            "branch_current": lambda: self._sampled(self._loop_currents() @ circuit.branch_currents.T),
            "fault_current": self._fault_currents,
            "force": lambda: self._output("force"),
        }
        signals = {}
        for name, layout in layouts.items():
            if name in probes:
                values = self._probe_voltage(probes[name], random)
            elif vibration and name == "vibration":
                values = vibration.record(self.trace, random)
            else:
                values = makers[name]()
            signals[name] = Signal(np.ascontiguousarray(values, np.float32), *layout)
        return signals

    def _loop_currents(self) -> np.ndarray:
        log = self.trace.log
        return (log.currents[:: self.trace.steps] if self.fine == 1 else log.ripple)[self.kept]

    def _line_currents(self, random: np.random.Generator) -> np.ndarray:
        """What the controller read; or the switched currents, through its sensors or outside ones."""
        if self.fine == 1:
            return self._sampled(self.trace.log.samples["current"][self.kept])
        currents = np.ascontiguousarray(self._sampled(self._loop_currents() @ self.trace.circuit.terminals.T))
        noise = random.standard_normal(currents.shape)
        for state, part in self._by_state(self._instants()):
            read_currents(self.setup.recording.outside_sensors or state.sensors, currents[part], noise[part])
        return currents

    def _fault_currents(self) -> np.ndarray:
        shorts = self.trace.circuit.shorts
        if self.fine == 1:
            return self._centred(self.trace.log.mean_currents[:, shorts], self.trace.steps)
        return self._sampled(self._loop_currents()[:, shorts])

    def _commanded_voltage(self) -> np.ndarray:
        command = self.trace.log.samples["voltage"]
        return self._centred(np.column_stack([command.real, command.imag]), 1) @ [PHASES.real, PHASES.imag]

    def _angle(self) -> np.ndarray:
        read = self.trace.log.samples["angle"]
        angle = np.interp(self._instants(), np.arange(len(read)), read)
        return angle - 2 * math.pi * np.floor(angle / (2 * math.pi))

    def _probe_voltage(self, probe: Probe, random: np.random.Generator) -> np.ndarray:
        machine, (log, circuit, _), steps = self.setup.machine, self.trace, self.trace.steps
        drop = np.empty((len(log.mean_currents), len(probe.channels)))
        for state, part in self._by_state(np.arange(len(drop)) / steps):
            coils = coils_of(machine, state)
            resistance = probe.coils * coils.resistance @ circuit.coil_currents
            resistance += probe.leads * coils.lead_resistance @ circuit.phase_currents
            drop[part] = log.mean_currents[part] @ resistance.T
        in_end_windings = log.currents @ (coils.end_inductance * probe.coils @ circuit.coil_currents).T
        change = np.diff(self.trace.output(probe.name) + in_end_windings, axis=0)
        voltage = self._centred(drop + change * steps * self.setup.control.pwm_frequency, steps)

        # A probe's sensor is scaled to its share of the phase voltage.
        layout, errors = lay_out(machine), self.setup.recording.probe_errors[probe.name]
        in_coils = abs(probe.coils).sum(axis=1) + probe.teeth.sum(axis=1) / machine.winding.turns
        rated = self.setup.control.dc_link / math.sqrt(3) * in_coils * layout.branches / layout.coils
        noise = errors.noise * random.standard_normal(voltage.shape)
        return voltage * errors.gain + rated * (errors.offset + noise)

    def _by_state(self, times: np.ndarray) -> list[tuple[MotorState, slice]]:
        """Each state, with the part of these rising times in which it holds."""
        starts = np.searchsorted(times, [*self.states, math.inf]).tolist()
        return [(state, slice(*ends)) for state, *ends in zip(self.states.values(), starts, starts[1:])]

    def _instants(self) -> np.ndarray:
        """Of the recording's samples."""
        periods_per_sample = self.setup.control.pwm_frequency / self.setup.recording.sample_rate
        return self.time.settled + np.arange(self.setup.recording.samples) * periods_per_sample

    def _output(self, name: str) -> np.ndarray:
        """An output of the plant, filtered from the steps' own rate. Sampled ripple is added apart."""
        trace, first = self.trace, (self.time.settled - self.time.margin) * self.trace.steps
        if self.fine == 1:
            return self._sampled(trace.mean_output(name)[first:], trace.steps)
        smooth = self._sampled(trace.output(name)[first:], trace.steps)
        return smooth + self._sampled(trace.switching(name)[self.kept])

    def _by_period(self, values: np.ndarray) -> np.ndarray:
        """From one value at the start of each PWM period."""
        return self._sampled(values[self.time.settled - self.time.margin :], 1)

    def _centred(self, means: np.ndarray, in_period: int) -> np.ndarray:
        """A pulsed quantity as its mean over a PWM period about each sample, from so many means in each."""
        by_period = means.reshape(self.time.periods, in_period, means.shape[1]).mean(axis=1)
        return self._by_period(at_step_ends(by_period))

    def _sampled(self, values: np.ndarray, in_period: int = 0) -> np.ndarray:
        """From so many values in each PWM period, or from `fine`, to the recording's samples."""
        recording, in_period = self.setup.recording, in_period or self.fine
        rate = round(self.setup.control.pwm_frequency) * in_period
        return resample(
            values, self.time.margin * in_period, rate, round(recording.sample_rate), recording.samples
        )
