"""The field solver against a closed form, scikit-fem's assembly, symmetry and conservation of energy."""

import numpy as np
import pytest
import skfem
from rig import machine_table
from scipy import sparse
from skfem.helpers import dot

from faultflux.fem import load_machine
from faultflux.fem.field import assembly
from faultflux.fem.field.material import fit_curve, reluctivities, stacked_table
from faultflux.fem.field.mesh import build_mesh
from faultflux.fem.field.model import FieldPoint, Sources
from faultflux.fem.field.skfem_model import SkfemModel
from faultflux.fem.field.solver import FieldSolver, RotorPose
from faultflux.fem.machines.drawing import Drawing, Material, Region, Sector, Strip, outline
from faultflux.fem.machines.winding import lay_out
from faultflux.solve import solve
from faultflux.units import MU_0

AIR_CURVE = fit_curve(np.array([0.0, 1.0]), np.array([0.0, 1 / MU_0]))


def magnet_error(size, angle):
    """A cylinder magnetised across its axis, in a shell that no flux leaves: the potential's rms error."""
    magnet, bore, outer, axis = 0.02, 0.022, 0.05, np.exp(1j * np.pi / 6)
    gap = Region(Material.GAP, outline((magnet, 0j), magnet * axis, (bore * axis, 0j), bore))
    air = Region(Material.AIR, outline((bore, 0j), bore * axis, (outer * axis, 0j), outer))
    disc = Region(Material.MAGNET, outline(0j, (magnet, 0j), 1j * magnet), (0, 0), 1 + 0j)
    stator, rotor = Sector(6, (air, gap)), Sector(2, (disc,))
    mesh = build_mesh(Drawing(stator, rotor, (Strip(0, 0),), magnet, magnet, magnet, bore, outer, 0.0), size)
    solver, pose = FieldSolver(mesh, AIR_CURVE, 1.0), RotorPose(angle, 0j)
    solver.place(pose)
    potential = solver.solve(mesh.strip_loads().sum(axis=0) / MU_0, None, 1e-10, np.inf)

    @skfem.Functional
    def squared_error(w):
        z = w.x[0] + 1j * w.x[1]
        across = np.where(abs(z) < magnet, z, z * np.exp(-1j * angle)).imag  # the rotor is in its own frame
        return (w.a - across / 2 * (magnet**2 / np.maximum(abs(z), magnet) ** 2 - magnet**2 / outer**2)) ** 2

    basis = skfem.Basis(mesh.basis.mesh, mesh.basis.elem, intorder=6)
    return (
        np.sqrt(squared_error.assemble(basis, a=basis.interpolate(potential)) / (np.pi * outer**2)) / magnet
    )


@pytest.mark.parametrize("angle", [0.0, 0.4321])
def test_a_closed_form_is_met_at_third_order(angle):
    sizes = np.array([1, 0.5, 0.25])
    errors = [magnet_error(size, angle) for size in sizes]
    assert errors[0] < 2e-4
    assert np.polyfit(np.log(sizes), np.log(errors), 1)[0] > 2.7


@pytest.fixture(scope="module")
def loaded():
    machine = load_machine("ipm-9s8p")
    layout = lay_out(machine)
    currents = layout.phase_share @ [20.0, -4.0, -16.0]
    return (
        SkfemModel(machine, 1.0),
        layout,
        FieldPoint(0.3, 0.2 - 0.3j, currents @ layout.conductors, np.ones(64)),
    )


def test_the_compiled_tangent_equals_scikit_fems(loaded):
    model, _, point = loaded
    potential, solver = model.solve(point._replace(offset=0j)).potential, model.solver
    field = model.mesh.basis.interpolate(potential)
    density = np.sqrt(dot(field.grad, field.grad))
    secant, differential = np.vectorize(lambda b: reluctivities(solver.curve, b))(density)
    linear = solver.elements.reluctivity[:, None]
    secant, differential = (np.where(linear > 0, linear, steel) for steel in (secant, differential))

    @skfem.BilinearForm
    def tangent(u, v, _):
        along = dot(field.grad, u.grad) * dot(field.grad, v.grad) / density**2
        return secant * dot(u.grad, v.grad) + (differential - secant) * along

    wanted = sparse.triu(tangent.assemble(model.mesh.basis))
    entries = assembly.tangent(solver.elements, solver.curve, potential, solver.places, solver.pairs.shape[1])
    assert abs(sparse.coo_array((entries, solver.pairs)) - wanted).max() < 1e-10 * abs(wanted).max()
    load = skfem.LinearForm(lambda v, _: secant * dot(field.grad, v.grad)).assemble(model.mesh.basis)
    np.testing.assert_allclose(
        assembly.internal_load(solver.elements, solver.curve, potential), load, atol=1e-8
    )


def test_slopes_equal_finite_differences(loaded):
    model, layout, point = loaded
    sources = Sources(layout.conductors[:2], np.eye(64)[:8].sum(axis=0, keepdims=True))
    table = model.linearise(point, sources)[0]

    def outputs(step):
        moved = point._replace(
            ampere_turns=point.ampere_turns + step[:2] @ sources.ports,
            strengths=1 + step[2:] @ sources.pieces,
        )
        solution = model.solve(moved)
        return np.append(sources.ports @ solution.side_flux, solution.forces)

    for column, step in enumerate(np.diag([1e-2, 1e-2, 1e-3]), 1):
        slope = (outputs(step) - outputs(-step)) / (2 * step.sum())
        np.testing.assert_allclose(table[:, column], slope, rtol=5e-3, atol=1e-7)


def test_force_is_the_slope_of_the_coenergy(loaded):
    """So its slope with a current equals the flux linkage's slope with the offset."""
    model, layout, point = loaded
    sources = Sources(layout.conductors[:1], np.empty((0, 64)))
    flux = [model.linearise(point._replace(offset=point.offset + d), sources)[0][0, 0] for d in (1e-2, -1e-2)]
    slope = (flux[0] - flux[1]) / (2e-2 * model.mesh.drawing.gap)
    assert model.linearise(point, sources)[0][2, 1] == pytest.approx(slope, rel=2e-3)


def test_the_curve_is_monotone_and_passes_through_the_table():
    b, h = stacked_table(load_machine("prius-2004"))
    curve = fit_curve(b, h)
    assert [reluctivities(curve, x)[0] * x for x in b[1:]] == pytest.approx(h[1:], rel=3e-3)
    assert min(reluctivities(curve, x)[1] for x in np.linspace(1e-6, 5, 5000)) > 0
    assert reluctivities(curve, 4.0)[1] * MU_0 == pytest.approx(1, rel=0.06)


def test_a_short_table_still_saturates():
    b, h = stacked_table(
        load_machine(machine_table("ipm-9s8p", steel={"h": [100, 300, 1000], "b": [0.9, 1.3, 1.45]}))
    )
    assert b[-1] - MU_0 * h[-1] < 2.0
    assert (b[-1] - b[-2]) / (h[-1] - h[-2]) < 1.1 * MU_0


def balanced(name, angles, current):
    pole_pairs = load_machine(name).pole_pairs
    axes = np.exp(1j * (pole_pairs * np.radians(angles)[:, None] - 2 * np.pi / 3 * np.arange(3)))
    return np.column_stack([angles, (current * axes).real]), axes


@pytest.mark.parametrize(
    ("name", "faults", "period"), [("ipm-9s8p", [], 24), ("ipm-12s10p", ["static_eccentricity=0.3"], 10)]
)
def test_orders_that_symmetry_forbids(name, faults, period):
    """Solved at every angle, between the sliding circle's nodes too, with no use of the symmetry."""
    points, _ = balanced(name, 0.37 + np.arange(120) * 3.0, -3 + 15j)
    solved = solve(name, points, faults)
    spectrum = abs(np.fft.fft(solved.flux_linkage @ np.exp(2j * np.pi / 3 * np.arange(3))))
    allowed = (np.arange(120) - load_machine(name).pole_pairs) % period == 0
    assert spectrum[~allowed].max() < 1e-10 * spectrum.max()
    assert np.sort(spectrum[allowed])[-2] > 1e-4 * spectrum.max()


GEOMETRIES = {name: name for name in ("prius-2004", "ipm-9s8p", "ipm-12s10p", "ipm-36s6p", "servo-750w")} | {
    "9s10p": machine_table("ipm-12s10p", stator__slots=9),
    "12s10p, one layer": machine_table("ipm-12s10p", winding__layers=1),
    "9s6p, flat": machine_table("ipm-9s8p", rotor__poles=6, magnet__length=26, magnet__depth=5),
    "centre bridge": machine_table("ipm-36s6p", magnet__centre_bridge=0.8, magnet__length=12.2),
}


@pytest.mark.parametrize("machine", GEOMETRIES.values(), ids=GEOMETRIES)
def test_axes_and_signs(machine):
    checked = load_machine(machine)
    angles = (np.arange(12) + 0.5) * 5 / checked.pole_pairs
    rated, means = checked.rated_phase_current, {}
    for current in (0, -rated / 2, rated * (-0.3 + 1j)):
        points, axes = balanced(machine, angles, current)
        solved = solve(machine, points, mesh_size=1.0 if isinstance(machine, str) else 1.5)
        means[current] = (
            2 / 3 * (solved.flux_linkage * axes.conj()).sum(axis=1).mean(),
            solved.torque.mean(),
        )
    (magnet, cogging), (weakened, without_q), (flux, torque) = means.values()
    assert magnet.real > weakened.real > 0
    assert abs(magnet.imag) < 1e-3 * magnet.real
    assert max(abs(cogging), abs(without_q)) < 2e-3 * torque
    assert torque == pytest.approx(1.5 * checked.pole_pairs * (flux.conjugate() * current).imag, rel=0.005)
    if isinstance(machine, str):
        assert torque == pytest.approx(checked.rating.torque, rel=0.12)


def mean_of(faults, current=0j, turns=1 / 3):
    solved = solve(
        "ipm-9s8p", balanced("ipm-9s8p", np.arange(0.5, 216 * turns) * 360 / 216, current)[0], faults
    )
    return solved.torque.mean(), solved.force.mean(axis=0)


def test_static_eccentricity_keeps_the_torque_and_pulls_in_proportion():
    healthy = mean_of([], 17j, 1 / 8)[0]
    for_10, for_20 = (
        mean_of([{"static_eccentricity": share, "angle": 90}], 17j, 1 / 8) for share in (0.1, 0.2)
    )
    assert for_20[0] == pytest.approx(healthy, rel=0.005)
    assert for_10[1][1] > 10 * abs(for_10[1][0])
    assert for_20[1][1] == pytest.approx(2 * for_10[1][1], rel=0.03)


def test_demagnetization_lowers_the_torque():
    torques = [mean_of([{"demagnetization": lost, "poles": [1, 2]}], 17j)[0] for lost in (0, 0.25, 0.5)]
    assert torques[0] > 1.03 * torques[1] > 1.06 * torques[2]


def test_no_mean_torque_without_current_when_a_weak_magnet_whirls():
    """The pull has a moment about the axis of rotation, which the torque about the rotor's centre cancels."""
    points = balanced("ipm-9s8p", np.arange(0.5, 24) * 40 / 24, 0j)[0]
    weak = {"demagnetization": 0.5, "poles": [1]}
    solved = solve("ipm-9s8p", points, [weak, {"dynamic_eccentricity": 0.5, "angle": 90}])
    arm = 0.5 * 1e-3 * 1j * np.exp(1j * np.radians(points[:, 0]))
    moment = (arm.conj() * (solved.force @ [1, 1j])).imag.mean()
    assert abs(moment) > 0.05
    assert abs(solved.torque.mean()) < 0.05 * abs(moment)
