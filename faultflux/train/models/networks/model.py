"""The papers' networks as models, on any encoder's images."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from faultflux.datasets.windows import Windows
from faultflux.errors import InputError
from faultflux.train.models.networks.architectures import Architecture, Network, plan
from faultflux.train.models.networks.explanations import Explanation, explain
from faultflux.train.models.networks.stem import whiten
from faultflux.train.models.networks.torch_model import TorchModel
from faultflux.train.options import require_flag, require_number, require_whole, with_options_of
from faultflux.train.registry import NETWORKS, Settings

_LONGEST_WINDOW = 2048  # samples; a batch of square images grows with its square
_SAMPLE_IMAGES = 30  # that whiten the stem, where whole images must be formed


class NetworkModel(TorchModel):
    network: Network
    takes_factors = True

    def __init__(
        self,
        settings: Settings,
        rotation: float | None = None,  # None: the encoder's
        whitening: bool = True,
        bf16: bool = False,
        **training: Any,
    ) -> None:
        super().__init__(settings, **training)
        rotation = self.inputs.encoder.rotation if rotation is None else rotation
        require_number("rotation", rotation, 0, 1)
        require_flag("whitening", whitening)
        require_flag("bf16", bf16)
        if not settings.own.encoder:
            require_whole("window", settings.windowing.length, 2, _LONGEST_WINDOW)
        self.augmentation = dataclasses.replace(self.augmentation, rotation=rotation)
        self.whitening, self.bf16 = whitening, bf16

    def build(self, train: Windows, start: Any = None) -> None:
        if isinstance(start, NetworkModel):
            self._go_on_from(start)
        else:
            super().build(train)

    def _create(self, views: np.ndarray) -> Network:
        rank_one, shape = self.inputs.encoder.factors is not None, self.inputs.images(views[:1]).shape[1:]
        if len(shape) != 3:
            raise InputError(
                f"encoder: {self.settings.model} takes images of (n, planes, height, width), not "
                f"(n, {', '.join(map(str, shape))}); for these give a `model` of your own"
            )
        directions = self.inputs.encoder.directions * self.whitening
        network = self._network(
            plan(self.settings.model, shape, len(self.settings.classes), rank_one, directions)
        )
        if self.whitening:
            whiten(
                network.stem,
                self.inputs(views if rank_one else views[:_SAMPLE_IMAGES]),
                self.inputs.encoder.whitening_floor,
            )
        return network

    def _go_on_from(self, base: NetworkModel) -> None:
        """Take a trained network's weights. The output of a class that it did not know starts from 0."""
        self.inputs, classes = (
            dataclasses.replace(self.inputs, scale=base.inputs.scale),
            self.settings.classes,
        )
        self.network = self._network(dataclasses.replace(base.network.layout, classes=len(classes)))
        weights = dict(base.network.state_dict())
        moved = torch.as_tensor(np.equal.outer(classes, base.settings.classes)).float()
        for name in ("head.4.weight", "head.4.bias"):
            weights[name] = moved @ weights[name].cpu()
        self.network.load_state_dict(weights)

    def _network(self, layout: Architecture) -> Network:
        network = Network(layout, self.bf16).to(self.inputs.device)
        network.body.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def _description(self) -> dict[str, str]:
        return {"layout": json.dumps(dataclasses.asdict(self.network.layout))}

    def _restore(self, description: Mapping[str, str]) -> Network:
        stored = json.loads(description["layout"])
        layout: dict[str, Any] = {key: tuple(x) if isinstance(x, list) else x for key, x in stored.items()}
        return self._network(Architecture(**layout))

    def explain(self, windows: np.ndarray, labels: np.ndarray) -> Explanation:
        """Feature maps, and Grad-CAM for these labels, on the first image of each window."""
        views = self.inputs.one_view(windows, np.zeros(len(windows), int))
        images = self.inputs.images(views)
        black, white = images.aminmax() if self.settings.own.encoder else self.inputs.encoder.span
        return explain(
            self.network,
            self.inputs(views),
            self.inputs.on_device(labels),
            (images - black) / (white - black),
        )


MODELS = dict.fromkeys(NETWORKS, with_options_of(NetworkModel, TorchModel))
