"""Diagnosis from fused image textures: MGADF, Tamura, HOG and LBP, PCA, and a tuned forest. Needs no torch.

After "Fault Diagnosis of PMSMs Based on Image Features of Multi-Sensor Fusion"; "Eq." in this package
means that paper's equations.
"""

from faultflux.train.mgadf.beetles import dung_beetle_minimize
from faultflux.train.mgadf.encoders import GADF, GASF, MGADF, MarkovTransitionField, RecurrencePlot
from faultflux.train.mgadf.forest import BeetleForest, Forest
from faultflux.train.mgadf.fusion import BlockPCA, FusedTextures
from faultflux.train.mgadf.rivals import BackPropagationNetwork, RBFNetwork, SupportVectorMachine
from faultflux.train.mgadf.textures import HOG, LBP, GrayImage, Tamura, WindowTextures

__all__ = [
    "GADF",
    "GASF",
    "HOG",
    "LBP",
    "MGADF",
    "BackPropagationNetwork",
    "BeetleForest",
    "BlockPCA",
    "Forest",
    "FusedTextures",
    "GrayImage",
    "MarkovTransitionField",
    "RBFNetwork",
    "RecurrencePlot",
    "SupportVectorMachine",
    "Tamura",
    "WindowTextures",
    "dung_beetle_minimize",
]
