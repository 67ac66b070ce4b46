"""The choice of a field solver."""

from functools import lru_cache

from faultflux.fem.field.model import FieldModel, Numerics
from faultflux.fem.field.skew import SkewedModel
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.slices import axial_slices


@lru_cache(maxsize=2)
def field_model(machine: Machine, numerics: Numerics) -> FieldModel:
    straight, slices = _back_end(machine, numerics), axial_slices(machine)
    return SkewedModel(straight, slices) if len(slices) > 1 else straight


def _back_end(machine: Machine, numerics: Numerics) -> FieldModel:
    """A back end is imported only here, so that a job whose maps are cached loads neither."""
    if numerics.backend == "femm":
        from faultflux.fem.femm.model import FemmModel

        return FemmModel(machine, numerics)
    from faultflux.fem.field.skfem_model import SkfemModel

    return SkfemModel(machine, numerics.mesh_size)
