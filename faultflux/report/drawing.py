"""`drawing`, for figures of your own in the style of the reports."""

from faultflux.plots.drawing import drawing

__all__ = ["drawing"]
