"""From a study's keys to a `MotorSetup` for each of its motors in each class, and on to labelled runs."""

from faultflux.studies.study import Study, load_study

__all__ = ["Study", "load_study"]
