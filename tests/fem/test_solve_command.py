"""`faultflux solve`."""

import json

import numpy as np
import pytest

from faultflux.cli import main
from faultflux.config import builtin_text
from faultflux.solve import solve

POINTS = [[0, 10.5, -5, -5.5], [7.25, -1e-3, 4, -4]]


def printed(capsys, *arguments):
    assert main(["solve", "ipm-9s8p", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


def test_one_point_with_faults(capsys):
    (point,) = printed(
        capsys, "--angle", "-30", "--currents", "-1e-3", 4, -4, "--fault", "demagnetization=0.25, poles=[1,2]"
    )
    wanted = solve("ipm-9s8p", [330, -1e-3, 4, -4], [{"demagnetization": 0.25, "poles": [1, 2]}])
    assert point["flux_linkage"] == pytest.approx(wanted.flux_linkage[0])
    assert (point["torque"], *point["force"]) == pytest.approx((wanted.torque[0], *wanted.force[0]))


@pytest.mark.parametrize(
    "text",
    [
        "angle,ia,ib,ic\n0,10.5,-5,-5.5\n7.25,-1e-3,4,-4\n",
        "\ufeffLocked rotor\r\n\r\nIC;Angle (deg);I_a [A];ib;note\r\n"
        "-5,5;0;10,5;-5;x\r\n;;;;\r\n-4;7,25;-0,001;4;\r\n",
        "angle\tia\tib\tic\ndeg\tA\tA\tA\n0\t10.5 A\t-5\t-5.5\n\n7.25\t-0.001\t4\t-4",
    ],
)
def test_points_as_people_save_them(capsys, tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text.encode())
    torques = [point["torque"] for point in printed(capsys, "--points", tmp_path / "points.csv")]
    np.testing.assert_allclose(torques, [solve("ipm-9s8p", point).torque[0] for point in POINTS], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("angle,ia,ib\n0,1,2", "has no header"),
        ("angle (rad),ia,ib,ic\n0,1,2,3", "line 1: angle is in 'rad'"),
        ("angle,ia,ib,ic\n0,1,,3", "line 2: ib must be a number"),
        ("angle,ia,ib,ic\n0,1,5,2,3", "line 2 has more values"),
        ("angle,ia,ib,ic\n0,1,2,1e99", "point 1"),
        ("angle,ia,ib,ic\n", "needs from 1"),
    ],
)
def test_bad_points_name_the_file_and_the_cause(capsys, tmp_path, text, message):
    (tmp_path / "points.csv").write_text(text)
    assert main(["solve", "ipm-9s8p", "--points", str(tmp_path / "points.csv")]) == 2
    assert f"points.csv: {message}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["static_eccentricity=0.6", "dynamic_eccentricity=0.5"], "closes"),
        (["eccentricity=0.1"], "did you mean"),
        (["demagnetization=0.1, poles=[99]"], "only 8 poles"),
        (["demagnetization=[0.1, 0.2]"], "valid number"),
        (["turn_short=0.0005"], "turn_short: shorts less than one"),
        (["demagnetization 0.1"], "Expected '='"),
    ],
)
def test_bad_faults_are_refused(capsys, faults, message):
    assert main(["solve", "ipm-9s8p", *(f"--fault={fault}" for fault in faults)]) == 2
    assert message in capsys.readouterr().err


def test_a_picture_is_drawn_and_never_overwritten(tmp_path):
    command = ["solve", "servo-750w", "--plot", str(tmp_path / "field.png")]
    assert main(command) == 0
    assert (tmp_path / "field.png").stat().st_size > 100_000
    assert main(command) == 2


def test_a_share_of_a_phase_is_rounded_to_whole_turns():
    asked, whole = (
        solve("ipm-9s8p", POINTS[0], fault, short_current=50)
        for fault in ("turn_short=0.03", "shorted_turns=2")
    )
    np.testing.assert_array_equal(asked.flux_linkage, whole.flux_linkage)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve mine.csv --save new/../mine.csv", "is also the input"),
        ("solve mine.csv --points points.png --save ./points.png", "is also the input"),
        ("solve mine.csv --points points.png --plot points.png", "is also the input"),
        ("solve mine.csv --plot both.png --save new/../both.png", "both plot and save"),
        ("export mine.csv -o new/../mine.csv", "is also the input"),
    ],
)
def test_no_output_replaces_an_input(tmp_path, monkeypatch, capsys, command, message):
    files = {"mine.csv": builtin_text("ipm-9s8p").encode(), "points.png": b"angle,ia,ib,ic\n0,0,0,0"}
    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert main([*command.split(), "--force"]) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
