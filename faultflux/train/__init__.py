"""Training and scoring diagnosis models. Only the networks need torch."""

from faultflux.train.model_folder import TrainedModel, load_model
from faultflux.train.training import train

__all__ = ["TrainedModel", "load_model", "train"]
