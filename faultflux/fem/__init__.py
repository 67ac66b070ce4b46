"""From a machine's parameters to its mesh, field solution and flux map."""

from faultflux.fem.machine import Machine, load_machine

__all__ = ["Machine", "load_machine"]
