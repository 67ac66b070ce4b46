"""`draw_images`, for pictures of your own in the style of the reports."""

from faultflux.plots.explanations import draw_images

__all__ = ["draw_images"]
