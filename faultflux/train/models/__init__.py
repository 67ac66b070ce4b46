"""The models of `faultflux train`, a folder for each family. The texture models are in `train.mgadf`."""
