"""Every kind of rotor, against xfemm's solves of the same cross-sections and against closed forms."""

import numpy as np
import pytest
from reference_motors import IN_THE_REFERENCE, as_in_the_reference, assert_is_the_reference, shaped

from faultflux import InputError
from faultflux.fem import load_machine
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import FieldPoint, Numerics, Sources
from faultflux.fem.field.teeth import tooth_axes
from faultflux.fem.machines.geometry import draw, strip_count
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.symmetry import ampere_turns
from faultflux.solve import solve


@pytest.mark.parametrize("name", IN_THE_REFERENCE)
def test_flux_torque_and_pull_are_xfemms(name, shared):
    assert_is_the_reference(as_in_the_reference(name, shared), name, shared)


def test_thin_ring_magnets_in_ideal_steel_give_the_gap_its_closed_form():
    """Radial magnets that fill the pole, under slots that are all but closed."""
    steel = {"h": [0, 1], "b": [0, 10]}
    slot = {"opening_width": 0.1, "opening_depth": 1, "tooth_width": 8, "depth": 10}
    changes = {"rotor__poles": 2, "magnet__arc": 180, "magnet__thickness": 2, "magnet__permeability": 1}
    table = shaped("spm-12s10p", stacking_factor=1, steel=steel, stator__slot=slot, **changes)
    coil_flux = abs(solve(table, [0, 0, 0, 0]).group_flux_linkage[0, 0, 0]) / 30 / 0.05
    at_bore = 1.2 * 2 / np.log(35 / 32) / 35  # T
    assert coil_flux == pytest.approx(2 * at_bore * 0.035 * np.pi * 5 / 6, rel=0.01)


def test_parallel_teeth_have_their_width():
    slot = {"opening_width": 3, "opening_depth": 1, "wedge_depth": 1.5, "tooth_width": 7, "depth": 12}
    for name in ("spm-12s10p", "outer-12s14p"):
        copper = draw(load_machine(shaped(name, stator__slot=slot))).stator.regions[3]
        from_tooth_axis = [-(edge.start * np.exp(-1j * np.pi / 12)).imag for edge in copper.outline]
        assert np.sort(from_tooth_axis)[:2] == pytest.approx(0.0035)


def test_grades_stand_for_their_values():
    warm = load_machine(
        shaped("spm-12s10p", magnet={"shape": "inset", "thickness": 3, "arc": 28, "grade": "n42sh"})
    )
    assert 1.19 < warm.magnet.remanence < 1.23  # N42 has 1.28 to 1.32 T at 20 °C
    assert load_machine(warm.model_dump(exclude_none=True)) == load_machine(warm.model_dump())
    steel = load_machine(shaped("spm-12s10p", steel={"grade": "m270-35a"})).steel
    assert np.interp(2500, steel.h, steel.b) > 1.49  # the least that EN 10106 allows


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"magnet__arc": 40}, "magnet.arc: is more than the pole pitch"),
        ({"magnet__depth": 3}, "magnet.depth: is not for magnet.shape = 'surface'"),
        ({"rotor__outer_radius": 70}, "rotor.inner_radius: does not go with outer_radius"),
        ({"magnet__grade": "N42"}, "remanence: the grade sets it"),
        ({"steel__grade": "M270-53A"}, "unknown steel.*M270-35A"),
        ({"stator__slot__tooth_width": 5}, "tooth_width: stands in place"),
    ],
)
def test_a_shape_that_cannot_be_is_refused_by_key(changes, message):
    with pytest.raises(InputError, match=message):
        load_machine(shaped("spm-12s10p", **changes))


@pytest.mark.parametrize("name", ["outer-12s14p", "spoke-12s8p"])
def test_the_teeth_bear_the_opposite_of_the_rotors_force_and_torque(name):
    machine = load_machine(shaped(name))
    model, layout = field_model(machine, Numerics()), lay_out(machine)
    sources = Sources(layout.conductors[:1], np.empty((0, strip_count(machine))), 36)
    point = FieldPoint(0.1, 0.3j, ampere_turns(machine, 0.1, 8j), np.ones(strip_count(machine)))
    table = model.linearise(point, sources)[0][:, 0]
    radial, tangential, moment = table[sources.tooth_rows].reshape(3, 12)
    force, axes = complex(*table[-2:]), tooth_axes(12) * np.exp(1j * layout.first_slot)
    assert (radial + 1j * tangential) @ axes == pytest.approx(-force, rel=1e-6)
    about_origin = table[-3] + (np.conj(0.3j * draw(machine).gap) * force).imag
    assert moment.sum() + tangential.sum() * draw(machine).bore_radius == pytest.approx(
        -about_origin, rel=0.02
    )
