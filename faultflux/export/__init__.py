"""Datasets and flux maps in the forms that other tools read; docs/exporting.md has each layout."""

from faultflux.export.exporters import (
    Exported,
    export,
    export_dataset,
    export_flux_map,
    export_images,
    export_model,
)

__all__ = ["Exported", "export", "export_dataset", "export_flux_map", "export_images", "export_model"]
