"""From a study's keys to its runs. This package wires the field model, the drive and the store."""

from faultflux.studies.study import Study, load_study

__all__ = ["Study", "load_study"]
