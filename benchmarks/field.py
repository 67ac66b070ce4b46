"""A nonlinear solve of the Prius motor on one core, beside GetDP and xfemm where they are installed.

    python benchmarks/field.py

The peers get first-order meshes of about 13,600 nodes. Errors are against faultflux on a mesh of 0.35 the
size. GetDP is Debian's package `getdp`; xfemm's `femmcli` is used if it is on the PATH.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from faultflux.fem import load_machine
from faultflux.fem.backends import field_model
from faultflux.fem.field.material import stacked_table
from faultflux.fem.field.model import FieldPoint, Numerics
from faultflux.fem.field.skfem_model import SkfemModel
from faultflux.fem.field.triangulate import merge_points
from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.flux_map import Block, FluxMap, MapContents
from faultflux.fem.maps.offsets import RINGS
from faultflux.fem.maps.symmetry import ampere_turns
from faultflux.report.field import QUARTERS
from faultflux.solve import solve
from faultflux.units import MU_0

MACHINE = load_machine("prius-2004")
CURRENT = 150 * np.exp(0.75j * np.pi)  # A: 150 at 45 degrees from the q axis
GETDP_PROBLEM = """
Group {{ Steel = Region[1]; Air = Region[2]; Magnets = Region[{{1000:1063}}]; Copper = Region[{{100:195}}];
  Outer = Region[3]; Whole = Region[{{Steel, Air, Magnets, Copper}}]; }}
Function {{ curve = {{{curve}}};
  nu[Air] = {air}; nu[Copper] = {air}; nu[Magnets] = {magnet};
  nu[Steel] = InterpolationAkima[SquNorm[$1]]{{List[curve]}};
  slope[Steel] = 2 * dInterpolationAkima[SquNorm[$1]]{{List[curve]}} * SquDyadicProduct[$1];
  {sources} }}
Constraint {{ {{ Name fixed; Case {{ {{ Region Outer; Value 0; }} }} }} }}
Jacobian {{ {{ Name volume; Case {{ {{ Region All; Jacobian Vol; }} }} }} }}
Integration {{ {{ Name one; Case {{ {{ Type Gauss;
  Case {{ {{ GeoElement Triangle; NumberOfPoints 1; }} }} }} }} }} }}
FunctionSpace {{ {{ Name space; Type Form1P;
  BasisFunction {{ {{ Name s; NameOfCoef c; Function BF_PerpendicularEdge;
    Support Whole; Entity NodesOf[All]; }} }}
  Constraint {{ {{ NameOfCoef c; EntityType NodesOf; NameOfConstraint fixed; }} }} }} }}
Formulation {{ {{ Name field; Type FemEquation; Quantity {{ {{ Name a; Type Local; NameOfSpace space; }} }}
  Equation {{
    Galerkin {{ [nu[{{d a}}] * Dof{{d a}}, {{d a}}]; In Whole; Jacobian volume; Integration one; }}
    Galerkin {{ JacNL[slope[{{d a}}] * Dof{{d a}}, {{d a}}]; In Steel; Jacobian volume; Integration one; }}
    Galerkin {{ [-hc[], {{d a}}]; In Magnets; Jacobian volume; Integration one; }}
    Galerkin {{ [-js[], {{a}}]; In Copper; Jacobian volume; Integration one; }} }} }} }}
Resolution {{ {{ Name run; System {{ {{ Name S; NameOfFormulation field; }} }}
  Operation {{ InitSolution[S]; IterativeLoop[60, 1e-6, 1] {{ GenerateJac[S]; SolveJac[S]; }}
    PostOperation[out]; }} }} }}
PostProcessing {{ {{ Name post; NameOfFormulation field; Quantity {{ {{ Name area; Value {{
  Integral {{ [CompZ[{{a}}]]; In Copper; Jacobian volume; Integration one; }} }} }} }} }} }}
PostOperation {{ {{ Name out; NameOfPostProcessing post; Operation {{ For k In {{100:195}}
  Print[area[Region[k]], OnGlobal, Format Table, File >> "sides.txt"]; EndFor }} }} }}
"""


def path(angles):
    axes = np.exp(1j * (4 * np.radians(angles)[:, None] - 2 * np.pi / 3 * np.arange(3)))
    return np.column_stack([angles, (CURRENT * axes).real])


def cpu_seconds(call):
    before, own = os.times(), time.process_time()
    result = call()
    after = os.times()
    return time.process_time() - own + sum(after[2:4]) - sum(before[2:4]), result


def run(command, folder):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def getdp(folder):
    """Our mesh with each triangle cut in four, at the angle 0, where rotor and stator share their nodes."""
    model, layout = SkfemModel(MACHINE, 0.78), lay_out(MACHINE)
    mesh, sides = model.mesh, ampere_turns(MACHINE, 0.0, CURRENT)
    points, corners = merge_points(
        model.solver.positions(model.pose(FieldPoint(0.0, 0j, sides, 1)))[mesh.elements]
    )
    triangles = corners[:, QUARTERS].reshape(-1, 3)
    tags = np.repeat(np.choose(mesh.material, [2, 2, 1, 100 + mesh.source, 1000 + mesh.source]), 4)
    u, v = (points[triangles[:, k]] - points[triangles[:, 0]] for k in (1, 2))
    areas = np.bincount(tags, abs((u.conj() * v).imag) / 2)[100:196]
    outer = np.flatnonzero(abs(points) > mesh.drawing.outer_radius - 1e-9)
    outer = outer[np.argsort(np.angle(points[outer]))] + 1
    cells = [f"1 2 3 3 {a} {b}" for a, b in zip(outer, np.roll(outer, 1))]
    cells += [f"2 2 {tag} {tag} {a} {b} {c}" for tag, (a, b, c) in zip(tags, triangles + 1)]
    nodes = [f"{z.real:.12g} {z.imag:.12g} 0" for z in points]
    text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
    for name, rows in (("Nodes", nodes), ("Elements", cells)):
        text += (
            f"${name}\n{len(rows)}\n"
            + "".join(f"{k} {row}\n" for k, row in enumerate(rows, 1))
            + f"$End{name}\n"
        )
    (folder / "motor.msh").write_text(text)

    magnet = 1 / (MACHINE.magnet.permeability * MU_0)
    sources = [f"js[Region[{100 + k}]] = Vector[0, 0, {j}];" for k, j in enumerate(sides / areas)]
    for strip in range(64):
        north = mesh.magnetisation[(mesh.material == Material.MAGNET) & (mesh.source == strip)][0]
        hc = north * np.exp(-1j * layout.first_slot) * MACHINE.magnet.remanence * magnet
        sources.append(f"hc[Region[{1000 + strip}]] = Vector[{hc.real}, {hc.imag}, 0];")
    b, h = stacked_table(MACHINE)
    beyond = np.geomspace(1.05 * b[-1], 300, 40)
    b, h = np.append(b, beyond), np.append(h, h[-1] + (beyond - b[-1]) / MU_0)
    curve = ", ".join(f"{x**2}, {nu}" for x, nu in zip(b, np.append(h[1] / b[1], h[1:] / b[1:])))
    problem = GETDP_PROBLEM.format(curve=curve, air=1 / MU_0, magnet=magnet, sources="\n".join(sources))
    (folder / "motor.pro").write_text(problem)
    seconds, _ = cpu_seconds(
        lambda: run(["getdp", "motor.pro", "-msh", "motor.msh", "-solve", "run"], folder)
    )
    side_flux = np.loadtxt(folder / "sides.txt")[:, 1] / areas * MACHINE.stack_length / 1000
    return seconds, len(points), layout.phase_share.T @ layout.conductors @ side_flux


def xfemm(folder):
    solve(MACHINE, path(np.zeros(1)), mesh_size=1.75, save=folder / "motor.fem")
    (folder / "run.lua").write_text(
        'open("motor.fem") mi_analyze(1) mi_loadsolution()\n'
        "function flux(name) local i, v, psi = mo_getcircuitproperties(name) return psi end\n"
        'print(mo_numnodes(), flux("A"), flux("B"), flux("C"))'
    )
    seconds, printed = cpu_seconds(lambda: run(["femmcli", "-q", "--lua-script=run.lua"], folder))
    nodes, *flux = map(float, printed.splitlines()[-1].split())
    return seconds, int(nodes), np.array(flux)


def ours():
    """Seconds for one solve, in each way of using the solver."""
    start = path(np.zeros(1))
    solve(MACHINE, start)  # loads the compiled code
    field_model.cache_clear()
    times = {"cold: meshing, ordering and a solve from zero": cpu_seconds(lambda: solve(MACHINE, start))[0]}
    times["from zero, on the same mesh"] = cpu_seconds(lambda: solve(MACHINE, start))[0]
    for step in (1.25, 0.5):
        points = path(step * np.arange(200))
        times[f"along 200 points, {step}° apart"] = cpu_seconds(lambda p=points: solve(MACHINE, p))[0] / 200
    shared = FluxMap(MACHINE, Numerics(), MapContents())
    blocks = [Block((1.0,) * 64, (-6, q), ring) for q in (4, 5) for ring in RINGS[:2]]
    seconds = cpu_seconds(lambda: [shared._solve(block) for block in blocks])[0]
    times["in a flux map, with all its slopes"] = seconds / sum(map(shared.solves, blocks))
    return times


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    converged = solve(MACHINE, path(np.zeros(1)), mesh_size=0.35).flux_linkage[0]

    def error(flux):
        return f"flux error {100 * abs(flux - converged).max() / abs(converged).max():.2f} %"

    print("faultflux:", error(solve(MACHINE, path(np.zeros(1))).flux_linkage[0]))
    peers = {}
    for name, program, peer in (("GetDP", "getdp", getdp), ("xfemm", "femmcli", xfemm)):
        if shutil.which(program):
            with tempfile.TemporaryDirectory() as folder:
                peers[name], nodes, flux = peer(Path(folder))
            print(f"{name}: {peers[name]:.2f} s, {nodes} nodes, {error(flux)}")
    for use, seconds in ours().items():
        ratios = ", ".join(f"{peer / seconds:.0f} × {name}" for name, peer in peers.items())
        print(f"{use}: {1000 * seconds:.1f} ms; {ratios}")


if __name__ == "__main__":
    main()
