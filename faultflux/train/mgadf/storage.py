"""Fitted estimators in a skops file. Reading one runs no code from it, and builds only known types."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from faultflux.errors import InputError
from faultflux.train.mgadf.classifiers import CLASSIFIERS
from faultflux.train.mgadf.named_encoder import NamedEncoder
from faultflux.train.mgadf.pca import BlockPCA, FusedTextures
from faultflux.train.mgadf.textures import FAMILIES, WindowTextures

# The names of these classes, and of their attributes, are part of the file format. Their modules are not.
_TRANSFORMERS: list[Any] = [NamedEncoder, WindowTextures, BlockPCA, FusedTextures, *FAMILIES.values()]
_OWN_TYPES = {kind.__name__: kind for kind in (*_TRANSFORMERS, *CLASSIFIERS.values())}
# skops trusts arrays and scikit-learn's estimators by itself
_OTHER_TYPES = ("numpy.dtype", "sklearn.neural_network._stochastic_optimizers.AdamOptimizer")
_SCHEMA = "schema.json"  # the member of a skops archive that names each object's type


def write_estimators(path: Path, textures: FusedTextures, classifier: Any) -> None:
    import skops.io  # takes seconds, as it loads all of scikit-learn

    skops.io.dump([textures, classifier], path, compression=zipfile.ZIP_DEFLATED)


def read_estimators(path: Path) -> tuple[Any, Any]:
    """The two objects that `write_estimators` stored."""
    import skops.io

    try:
        textures, classifier = skops.io.loads(_relocated(path), trusted=[*_OWN_TYPES.values(), *_OTHER_TYPES])
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise InputError(f"{path}: holds types that no faultflux model has ({error})") from None
    except Exception as error:  # skops passes on whatever its zip, JSON and array readers raise
        raise InputError(f"{path}: cannot be read ({error!r})") from None
    return textures, classifier


def _relocated(path: Path) -> bytes:
    """The archive with each of our classes in its present module, wherever it was when it was stored."""

    def relocate(node: dict[str, Any]) -> dict[str, Any]:
        if str(node.get("__module__")).startswith("faultflux.") and node.get("__class__") in _OWN_TYPES:
            node["__module__"] = _OWN_TYPES[node["__class__"]].__module__
        return node

    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as stored, zipfile.ZipFile(buffer, "w") as copy:
        for name in stored.namelist():
            content = stored.read(name)
            copy.writestr(
                name, json.dumps(json.loads(content, object_hook=relocate)) if name == _SCHEMA else content
            )
    return buffer.getvalue()
