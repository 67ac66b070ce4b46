"""From a machine's parameters to its mesh, field solution and flux map."""

from faultflux.fem.machines.loading import load_machine
from faultflux.fem.machines.parameters import Machine

__all__ = ["Machine", "load_machine"]
