"""From measured files to runs: which channels, at what rate, under which label."""

from faultflux.importing.dataset_import import ImportedFile, import_recordings
from faultflux.importing.recording import Recording, read_recording

__all__ = ["ImportedFile", "Recording", "import_recordings", "read_recording"]
