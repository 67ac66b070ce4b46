"""Set faultflux up in .venv with nothing but Python, then use it.

python start.py             write the default dataset to data.h5
python start.py test        run the tests
python start.py COMMAND...  any faultflux command
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python")


def base_python() -> list[str]:
    """The command of the Python that .python-version names. Not all dependencies are built for later ones."""
    version = (ROOT / ".python-version").read_text().strip()
    if sys.version.startswith(f"{version}."):
        return [sys.executable]
    for command in ([f"python{version}"], ["py", f"-{version}"]):
        if shutil.which(command[0]):
            return command
    sys.exit(f"faultflux needs Python {version}, which can be installed beside this one.")


def install(extras: str) -> None:
    """Install the project with these extras, unless that was done since its requirements last changed."""
    stamp, requirements = ENVIRONMENT / f"installed{extras}", (ROOT / "setup.cfg").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Installing faultflux{extras} in {ENVIRONMENT}", file=sys.stderr)
    for command in (
        [*base_python(), "-m", "venv", str(ENVIRONMENT)],
        [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"],
    ):
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed; the message is above. Deleting .venv starts it afresh.")
    stamp.write_bytes(requirements)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[test]")
        threads = {"OMP_NUM_THREADS": "1"}  # each of pytest's workers has a core
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT, env=os.environ | threads
        )
    install("")
    return subprocess.call([PYTHON, "-m", "faultflux", *(arguments or ["generate"])])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
