"""`draw_confusion`, where the MGADF write-up imports it from."""

from faultflux.plots.scores import draw_confusion

__all__ = ["draw_confusion"]
