"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

from pathlib import Path

import numpy as np

from faultflux.errors import InputError
from faultflux.importing.readers.channel import Channel
from faultflux.importing.readers.variables import Variables, add_array, to_channels


def read(path: Path) -> list[Channel]:
    variables: Variables = {}
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            add_array(variables, (), np.asarray(loaded))
        else:
            with loaded:
                for name in loaded:
                    add_array(variables, (name,), loaded[name])
    except ValueError as error:
        if "pickle" in str(error) or "Python objects" in str(error):
            raise InputError(
                "holds no plain arrays; pickled objects could run code, so are not read"
            ) from None
        raise
    return to_channels(variables)
