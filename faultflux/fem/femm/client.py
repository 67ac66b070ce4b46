"""Solve some .fem files in the current folder through pyfemm, and write the results to results.json.

pyfemm keeps one FEMM in global state and waits for it for ever, so it runs in this process of its own,
which the back end can end. Usage: client.py FEMM_FOLDER CIRCUITS ROTOR_GROUP FILE...
"""

import json
import subprocess
import sys
from pathlib import Path

TORQUE, FORCE_X, FORCE_Y = 22, 18, 19  # FEMM's weighted stress tensor integrals


def main(folder: str, circuits: str, rotor_group: str, *files: str) -> None:
    import femm

    def start_under_wine(command: str) -> None:
        """pyfemm gives a shell both paths without quotes, which fails on one such as `Program Files`."""
        program = femm.ifile.removesuffix("ifile.txt") + "femm.exe"
        subprocess.Popen([command.removesuffix(f" {program} -filelink &"), program, "-filelink"])

    femm.os.system = start_under_wine
    femm.openfemm(1, femmpath=folder)
    try:
        results = []
        for file in files:
            femm.opendocument(file)
            femm.mi_analyze(1)
            femm.mi_loadsolution()
            flux = [femm.mo_getcircuitproperties(f"block{number}")[2] for number in range(int(circuits))]
            femm.mo_groupselectblock(int(rotor_group))
            results.append(flux + [femm.mo_blockintegral(kind) for kind in (TORQUE, FORCE_X, FORCE_Y)])
            femm.mo_close()
            femm.mi_close()
        Path("results.json").write_text(json.dumps([[value.real for value in row] for row in results]))
    finally:
        femm.closefemm()


if __name__ == "__main__":
    main(*sys.argv[1:])
