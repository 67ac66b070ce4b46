"""A user's torch module as a model. Its weights are stored, and its code is not."""

import inspect
from annotationlib import Format
from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from faultflux.errors import InputError
from faultflux.train.models.networks.torch_model import TorchModel
from faultflux.train.registry import OWN_MODULE


class OwnModule(TorchModel):
    def _create(self, views: np.ndarray) -> nn.Module:
        images, classes = self.inputs.images(views[:2]), len(self.settings.classes)
        sizes = {"channels": images.shape[1], "length": images.shape[-1], "classes": classes}
        factory = self.settings.own.model
        if isinstance(factory, nn.Module):
            raise InputError(
                "model: give a class or function that makes the module, since each fold needs a new one"
            )
        signature = inspect.signature(factory, annotation_format=Format.FORWARDREF)
        taken = {name: size for name, size in sizes.items() if name in signature.parameters}
        try:
            signature.bind(**taken)
        except TypeError as error:
            raise InputError(
                f"model: {error}; a factory is given those of {', '.join(sizes)} that it names"
            ) from None
        if not isinstance(module := factory(**taken), nn.Module):
            raise InputError(f"model: the factory must return a torch module, not {type(module).__name__}")
        with torch.no_grad():  # which also gives lazy layers their sizes
            shape = tuple(getattr(module.to(self.inputs.device).eval()(images), "shape", ()))
        if shape != (wanted := (len(images), classes)):
            raise InputError(f"model: for {tuple(images.shape)} it must give logits of {wanted}, not {shape}")
        return module

    def _restore(self, description: Mapping[str, str]) -> nn.Module:
        cut = self.settings.windowing
        windows = np.random.default_rng(0).standard_normal((2, len(cut.channels), cut.length), np.float32)
        return self._create(self.inputs.one_view(windows, np.zeros(2, int)))


MODELS = {OWN_MODULE: OwnModule}
