"""A digest of what some of the package's code does, for the keys of whatever that code caches.

It is taken from syntax trees, so comments, docstrings, layout and line ends leave it as it is.
"""

import ast
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parent


class _ModuleCode(NamedTuple):
    digest: str
    imports: frozenset[Path]  # the package's own files that it imports


@cache
def code_digest(*folders: str, package: Path = PACKAGE) -> str:
    """Changes with the code in these folders, in their sub-folders, and in all that they import."""
    waiting = {path for folder in folders for path in (package / folder).rglob("*.py")}
    digests: dict[Path, str] = {}
    while waiting:
        path = waiting.pop()
        digests[path], imports = _read_module(path, package)
        waiting |= imports - digests.keys()
    named = sorted((path.relative_to(package).as_posix(), digest) for path, digest in digests.items())
    return hashlib.sha256(repr(named).encode()).hexdigest()[:20]


@cache
def _read_module(path: Path, package: Path) -> _ModuleCode:
    words: list[str] = []
    imported: list[str] = []
    _spell(ast.parse(path.read_bytes()), words, imported)
    stems = [package.parent.joinpath(*name.split(".")) for name in imported if name.startswith(package.name)]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return _ModuleCode(
        hashlib.sha256(" ".join(words).encode()).hexdigest(), frozenset(filter(Path.is_file, files))
    )


def _spell(node: object, words: list[str], imported: list[str]) -> None:
    """Add a tree's words and imports. Empty fields are left out, since newer Pythons add some."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.keyword(arg="description"):
            return  # a docstring, or a key's text for editors
        case ast.Import(names=names):
            imported += [alias.name for alias in names]
        case ast.ImportFrom(module=str(module), names=names):
            imported += [module, *(f"{module}.{alias.name}" for alias in names)]
    if not isinstance(node, ast.AST):
        words.append(ascii(node))
        return
    words.append(type(node).__name__)
    for field, value in ast.iter_fields(node):
        if value is not None and value != []:
            words.append(field)
            for child in value if isinstance(value, list) else [value]:
                _spell(child, words, imported)
    words.append(")")
