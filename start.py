"""Set faultflux up in .venv with nothing but Python, then use it.

python start.py             write the default dataset to data.h5
python start.py test        run the tests
python start.py COMMAND...  any faultflux command
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python")


def install(extras: str) -> None:
    """Install the project with these extras, unless that was done since its requirements last changed."""
    stamp, requirements = ENVIRONMENT / f"installed{extras}", (ROOT / "setup.cfg").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Installing faultflux{extras} in {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(requirements)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("faultflux needs Python 3.11 or later.")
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
