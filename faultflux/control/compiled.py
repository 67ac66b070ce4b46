"""How the drive loop is compiled."""

from faultflux.kernels import compiler

# The loop allocates nothing, so it runs without numba's reference counts.
compiled = compiler("control", fastmath={"contract", "arcp"}, forceinline=True, _nrt=False)
