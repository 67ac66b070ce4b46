"""The JSON Schemas agree with the program, on the files that we ship and on typical mistakes."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from rig import machine_table

from faultflux.characteristics.sheet import Sheet
from faultflux.cli import main
from faultflux.config import builtin_names, builtin_text
from faultflux.errors import InputError
from faultflux.fem import load_machine
from faultflux.schema import json_schema
from faultflux.studies import load_study

ROOT = Path(__file__).parents[1]
RIGHT = """
variation = "none"
sensors = "ideal"
sensors = { bits = 12 }
record = "force"
machine = "prius-2004"
operation = { speed = 1000, load = { steps = [1, 2] }, mode = "torque" }
operation.speed = [-5, { min = 1, max = 2, count = 3 }, { ramp = [1, 2] }]
vibration = { sensor_band = [1, 5000], sensors = [{ name = "top" }] }
classes.x = { demagnetization = [0.1, 0.2], poles = 3 }
classes.x = [{ demagnetization = { min = 0, max = 1 }, poles = { adjacent = 2 }, onset = 0.5 }]
classes.x = [{ shorted_turns = { min = 1, max = 3 }, phase = ["a", "b"] }, { static_eccentricity = 0 }]
""".strip().splitlines()
WRONG = """
motor = 8
motors = 0
motors = 2.5
duration = "1 s"
coupling = "maped"
variation = "ideal"
sensors = "none"
sensors.bits = []
record = ["forse"]
machine = 3
machine.stack_length = 50
drive.pwm_frequency = 10
drive = "typical"
operation.speed = []
operation.speed = [{ ramp = [1000] }]
operation.speed = [{ ramp = [1, 2], steps = [1, 2] }]
operation.load = [{ min = 1 }]
vibration.sensor_band = [1, 5]
classes = {}
classes.x = "healthy"
classes.x = [{}]
classes.x = [{ demagnetisation = 0.2 }]
classes.x = [{ demagnetization = 25 }]
classes.x = [{ demagnetization = [] }]
classes.x = [{ demagnetization = 0.2, poles = [0] }]
classes.x = [{ demagnetization = 0.2, poles = [[1], [2]] }]
classes.x = [{ demagnetization = 0.2, angle = 5 }]
classes.x = [{ static_eccentricity = { min = 0.1, max = 10 } }]
classes.x = [{ static_eccentricity = 0.1, dynamic_eccentricity = 0.1 }]
classes.x = [{ turn_short = 0.1, shorted_turns = 2 }]
classes.x = [{ turn_short = 0.1, phase = "d" }]
""".strip().splitlines()


@pytest.fixture(scope="module")
def study():
    return Draft7Validator(json_schema("study"))


@pytest.fixture(scope="module")
def machine():
    return Draft7Validator(json_schema("machine"))


@pytest.mark.parametrize("kind", ["study", "machine"])
def test_the_command_prints_a_schema(kind, capsys):
    assert main(["show", "--schema", kind]) == 0
    Draft7Validator.check_schema(schema := json.loads(capsys.readouterr().out))
    assert schema["additionalProperties"] is False


def test_built_ins_and_the_examples_of_the_docs_are_valid(study, machine):
    for name in builtin_names("studies"):
        study.validate(tomllib.loads(builtin_text(name)))
    for name in builtin_names("machines"):
        machine.validate(machine_table(name))
        study.validate({"machine": machine_table(name)})
    pages = "".join(
        page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    examples = [tomllib.loads(text) for text in re.findall(r"```toml\n(.*?)```", pages, re.DOTALL)]
    assert examples
    for example in examples:
        if "back_emf" in example:
            Sheet.model_validate(example)
        else:
            (machine if "stator" in example else study).validate(example)


@pytest.mark.parametrize("text", RIGHT)
def test_what_the_program_takes_is_valid(study, text):
    study.validate(tomllib.loads(text))
    load_study(tomllib.loads(text))


@pytest.mark.parametrize("text", WRONG)
def test_a_mistake_in_a_study_is_marked(study, text):
    assert not study.is_valid(tomllib.loads(text))
    with pytest.raises(InputError):
        load_study(tomllib.loads(text))


@pytest.mark.parametrize(
    "change", [{"rotor__poles": 7}, {"stator__slot": {}}, {"magnet__remanance": 1}, {"steel__h": 1}]
)
def test_a_mistake_in_a_machine_is_marked(machine, change):
    assert not machine.is_valid(machine_table("ipm-9s8p", **change))
    with pytest.raises(InputError):
        load_machine(machine_table("ipm-9s8p", **change))


def test_keys_carry_units_and_defaults(study):
    definitions = study.schema["definitions"]
    assert definitions["Variation"]["properties"]["dead_time"]["default"] == 0.2
    assert definitions["Rating"]["properties"]["torque"]["description"] == "N·m"
    assert definitions["Steel"]["properties"]["h"]["description"] == "A/m"
    assert "into the recording" in definitions["Fault"]["oneOf"][0]["properties"]["onset"]["description"]
