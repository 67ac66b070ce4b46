"""Names of channels and labels, without what differs between two spellings of one name."""

import unicodedata

from faultflux.importing.readers.variables import RECORDING_PREFIX


def plain(name: str) -> str:
    """A name without what people vary: case, spacing, quotes, and dots or slashes between levels."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("'", "").replace(".", "/")
    return " ".join(name.split()).strip("/")


def sensor_name(name: str) -> str:
    """The part of a name that is the same in every recording: DE_time of X097_DE_time."""
    prefix = RECORDING_PREFIX.match(name)
    return plain(name[prefix.end() :] if prefix else name)
