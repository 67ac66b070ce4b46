"""The texture descriptors of one uint8 image, as compiled kernels. `textures` wraps them as transformers."""

from faultflux.kernels import compiler

compiled = compiler("train/mgadf/descriptors", nogil=True)
