"""The choice of a field solver."""

from functools import lru_cache

from faultflux.fem.field.model import FieldModel, Numerics
from faultflux.fem.machines.parameters import Machine


@lru_cache(maxsize=2)
def field_model(machine: Machine, numerics: Numerics) -> FieldModel:
    """A back end is imported only here, so that a job whose maps are cached loads neither."""
    if numerics.backend == "femm":
        from faultflux.fem.femm.model import FemmModel

        return FemmModel(machine, numerics)
    from faultflux.fem.field.skfem_model import SkfemModel

    return SkfemModel(machine, numerics.mesh_size)
