"""What the tests of the generator share."""

import math
import tomllib

import h5py
import numpy as np

from faultflux.config import builtin_text
from faultflux.control.circuit import PHASES, Coils, build_circuit
from faultflux.control.controller import Controller
from faultflux.control.inverter import Inverter
from faultflux.control.loop import Demand, Drive
from faultflux.control.mapped_plant import MappedPlant
from faultflux.control.plant import name_outputs
from faultflux.control.references import find_references
from faultflux.control.sensors import Sensors
from faultflux.control.shaft import Mechanics
from faultflux.control.table import Lattice
from faultflux.control.tuning import Tuning, tune
from faultflux.faults import apply_faults, nominal_state, parse_faults
from faultflux.store.attributes import plain_attrs
from faultflux.studies import load_study
from faultflux.studies.runs import batches, run_batch

IDEAL = {"motors": 1, "variation": "none", "sensors": "ideal", "drive": {"dead_time": 0}}
COARSE = {"mesh_size": 2.0, "angle_step": 3, "current_step": 5}  # for tests that need no accuracy


def machine_table(name, **changes):
    """A built-in machine as a table, with changes such as `winding__layers=1`."""
    table = tomllib.loads(builtin_text(name))
    for path, value in changes.items():
        *parents, key = path.split("__")
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[key] = value
    return table


def state_with(machine, *faults):
    """The nominal machine's state with these faults."""
    return apply_faults(machine, nominal_state(machine), parse_faults(faults))


def run_study(faults=(), speed=3000, load=5, mode="speed", **keys):
    """The one run of an ideal motor with these faults."""
    operation = {"speed": speed, "load": load, "mode": mode}
    study = load_study(IDEAL | {"duration": 0.1, "operation": operation, "classes": {"x": faults}} | keys)
    return run_batch(study, next(batches(study)))[0]


def values(run, name="current"):
    assert run.signals, run.attrs["reason"]
    return run.signals[name].values.astype(float)


def contents(path):
    """Every run's arrays and attributes."""
    with h5py.File(path) as file:
        runs = file["runs"].items()
        arrays = {(name, key): array[:].tobytes() for name, run in runs for key, array in run.items()}
        return arrays | {name: repr(sorted(plain_attrs(run).items())) for name, run in runs}


def space_vector(phases):
    return 2 / 3 * phases @ PHASES


def orders(run, wanted, name="current"):
    """Signed mechanical orders of a three-phase signal, over whole revolutions."""
    angle = np.unwrap(values(run, "angle"))
    turned = abs(angle - angle[0])
    span = 2 * np.pi * (turned[-1] // (2 * np.pi))
    weights = np.where(turned < span, 1 - np.cos(2 * np.pi * turned / span), 0) * np.gradient(turned) / span
    return np.exp(-1j * np.outer(wanted, angle)) * weights @ space_vector(values(run, name))


class LinearMachine:
    """Constant inductances in rotor axes, as a plant of the drive."""

    pole_pairs, resistance, l_d, l_q, flux = 3, 0.3, 3e-3, 6e-3, 0.12
    inertia, limit, period = 0.004, 30.0, 1e-4

    def __init__(self):
        self.circuit = circuit = build_circuit(Coils(np.arange(3), np.full(3, self.resistance), 0.0, False))
        none = np.empty((0, 2))
        lattice = Lattice(self.pole_pairs, 0j, circuit.to_vector / 10, circuit.from_vector * 10, none, none)
        self.plant = MappedPlant(
            lambda nodes: [self.column(10 * complex(*n)) for n in nodes], lattice, name_outputs()
        )

    def torque(self, current):
        return 1.5 * self.pole_pairs * current.imag * (self.flux + (self.l_d - self.l_q) * current.real)

    def column(self, current):
        rows = []
        for axis in np.exp(2j * np.pi * self.pole_pairs * np.arange(144) / 144):

            def outputs(i, axis=axis):
                flux = (self.flux + self.l_d * i.real + 1j * self.l_q * i.imag) * axis
                return np.append(1.5 * (flux * self.circuit.to_vector.conj()).real, self.torque(i))

            steps = self.circuit.to_vector / axis
            slopes = [(outputs(current + step) - outputs(current - step)) / 2 for step in steps]
            rows.append(np.column_stack([outputs(current), *slopes]))
        return np.array(rows)

    def drive(self, dc_link=320.0, dead_time=0.0, imposed=False):
        references = find_references(self.plant, self.circuit, self.pole_pairs, self.limit, "mtpa")
        gains = tune(Tuning(self.period, 500, 20, self.resistance / self.l_q, self.inertia))[0]
        return Drive(
            Controller(gains, references, self.pole_pairs, self.resistance, 1 + 0j),
            Inverter(dc_link, self.period, dead_time),
            Sensors(),
            Mechanics(math.inf if imposed else self.inertia, 0.0, 0j),
            3 * self.limit,
        )


def demand(speed, load, samples=0):
    speed, load = (np.array(x, float) for x in np.broadcast_arrays(speed, load))
    return Demand(speed, load, np.zeros((len(speed) - 1, 3)), 1e4, 1, samples)
