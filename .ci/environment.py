"""Make a virtual environment at one end of what setup.cfg allows. It needs uv.

python .ci/environment.py lowest FOLDER   this Python, and each dependency at exactly its lower bound
python .ci/environment.py newest FOLDER   a newer Python that has all the dependencies as wheels, if any

Neither has torch, whose only builds on PyPI for Linux hold several GB of CUDA.
"""

import configparser
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


def requirements() -> str:
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    return setup["options"]["install_requires"] + setup["options.extras_require"]["cluster"]


def succeeds(*command: str | Path, given: str = "") -> bool:
    return subprocess.run(command, input=given, text=True, capture_output=True).returncode == 0


def has_wheels(version: str) -> bool:
    resolve = "pip", "compile", "-", "--only-binary", ":all:", "--python-version", version
    return succeeds(*UV, *resolve, given=requirements())


def obtain_python(version: str, folder: Path) -> str | None:
    """One that is installed, or else conda-forge's, or else the one that uv downloads."""
    if succeeds(*UV, "python", "find", version):
        return version
    if pyenv := shutil.which("pyenv"):
        found = subprocess.run([pyenv, "prefix", version], text=True, capture_output=True)
        if found.returncode == 0:
            return found.stdout.strip()
    for conda in filter(shutil.which, ("micromamba", "conda")):
        if succeeds(conda, "create", "--yes", "-p", folder, "-c", "conda-forge", f"python={version}"):
            return str(folder)
    return version if succeeds(*UV, "python", "install", "--no-bin", version) else None


def newer_python(folder: Path) -> str | None:
    versions = []
    while has_wheels(version := f"3.{sys.version_info.minor + len(versions) + 1}"):
        versions.append(version)
    for version in reversed(versions):
        if python := obtain_python(version, folder):
            return python
    return None


def main(end: str, name: str) -> None:
    folder = Path(name).absolute()
    python = newer_python(folder.with_name(f"{folder.name}-python")) if end == "newest" else sys.executable
    if python is None:
        shutil.rmtree(folder, ignore_errors=True)
        print("No newer Python has all the dependencies as wheels.", file=sys.stderr)
        return
    # Exact pins, since a resolver's lowest choice passes over a bound that cannot be met.
    pins = requirements().replace(">=", "==").split() if end == "lowest" else []
    subprocess.run([*UV, "venv", "--clear", "--python", python, folder], check=True)
    install = "pip", "install", "--python", folder, "--compile-bytecode", "--editable", f"{ROOT}[test]"
    subprocess.run([*UV, *install, *pins], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
