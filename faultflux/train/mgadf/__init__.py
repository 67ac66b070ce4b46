"""Diagnosis from fused image textures: MGADF, Tamura, HOG and LBP, PCA, and a tuned forest. Needs no torch.

"The MGADF paper" is "Fault Diagnosis of PMSMs Based on Image Features of Multi-Sensor Fusion", and "Eq." in
this package means its equations. Its steps, with the arrays that they give for n windows of L samples::

    encoders           (n, planes, L, L) images in float32, from (n, channels, L) windows
    gray               (n, 1, L, L) gray levels in uint8
    textures           (n, features)
    pca                (n, components)
    forest, baselines  (n,) classes

`models` offers the chain to ``faultflux train``.
"""

from faultflux.train.mgadf.baselines import BackPropagationNetwork, RBFNetwork, SupportVectorMachine
from faultflux.train.mgadf.beetles import dung_beetle_minimize
from faultflux.train.mgadf.encoders import GADF, GASF, MGADF, MarkovTransitionField, RecurrencePlot
from faultflux.train.mgadf.forest import BeetleForest, Forest
from faultflux.train.mgadf.gray import GrayImage
from faultflux.train.mgadf.pca import BlockPCA, FusedTextures
from faultflux.train.mgadf.textures import HOG, LBP, Tamura, WindowTextures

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
