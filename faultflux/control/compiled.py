"""How the drive loop is compiled."""

from numba import njit

# The loop allocates nothing, so it runs without numba's reference counts, which would double its cost.
_UNCOUNTED: dict = {"_nrt": False}
compiled = njit(
    cache=True, fastmath={"contract", "arcp"}, error_model="numpy", forceinline=True, **_UNCOUNTED
)
