"""JSON Schemas of studies and machines for editors, made from the records that check them.

The schemas are of draft 7, which TOML editors know. They have names in lower case only, and no check that
needs two keys or the machine.
"""

from typing import Any

from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema

from faultflux.argument_types import checked_arguments
from faultflux.config import Record, builtin_names
from faultflux.errors import InputError, suggest
from faultflux.faults import KINDS
from faultflux.fem.machines.drawing_keys import PLACES, DrawingKeys
from faultflux.fem.machines.parameters import Machine
from faultflux.studies.classes import MOST_FAULTS
from faultflux.studies.draws import Range
from faultflux.studies.drive_keys import DriveKeys
from faultflux.studies.keys import StudyKeys
from faultflux.studies.operation import Course, Operation

Schema = dict[str, Any]
PRESETS = ("typical", "none", "ideal")  # each is offered for the tables that take it
_FROM_A_DRAWING = ("stack_length", "magnet", "bore_radius", "air_gap")
_ANNOTATIONS = ("description", "default")


@checked_arguments
def json_schema(kind: str) -> Schema:
    """A JSON Schema (draft 7), with which an editor completes and checks a TOML file.

    Parameters
    ----------
    kind
        "study" or "machine".
    """
    makers = {"study": _study, "machine": _machine}
    if kind not in makers:
        raise InputError(f"no schema for '{kind}'; {suggest(kind, makers)}")
    opening = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"A faultflux {kind}"}
    return opening | makers[kind]()


def _machine(definitions: Schema | None = None) -> Schema:
    """With the keys that name drawings, and without requiring those that a drawing gives."""
    machine, of_drawings = _of(Machine, definitions), _of(DrawingKeys)["properties"]
    tables = {"": machine} | {
        name: (definitions or machine["definitions"])[name.title()] for name in ("stator", "rotor", "magnet")
    }
    for own, (name, key) in PLACES.items():
        tables[name]["properties"].setdefault(key, of_drawings[own])
    for table in tables.values():
        table["required"] = [key for key in table.get("required", []) if key not in _FROM_A_DRAWING]
    return machine


def _study() -> Schema:
    study = _of(StudyKeys)
    keys, definitions = study["properties"], study["definitions"]
    definitions["Machine"] = {
        "anyOf": [{"enum": builtin_names("machines")}, {"type": "string"}, _machine(definitions)]
    }
    machine = {"$ref": "#/definitions/Machine"}
    keys["machine"]["anyOf"] = [machine, {"type": "array", "items": machine, "minItems": 1}]
    drive, operation = (definitions[record.__name__]["properties"] for record in (DriveKeys, Operation))
    drive |= {key: _swept(value) for key, value in drive.items()}
    operation["log"]["anyOf"] = [{"type": "string"}, {"$ref": operation["log"].pop("$ref")}]
    definitions["Fault"] = {"oneOf": [_fault(key, definitions) for key in KINDS]}
    definitions[Course.__name__] |= {"minProperties": 1, "maxProperties": 1}
    fault = {"$ref": "#/definitions/Fault"}
    keys["classes"]["description"] = "each a list of faults, and [] for a healthy motor"
    keys["classes"]["additionalProperties"] = {
        "anyOf": [{"type": "array", "items": fault, "maxItems": MOST_FAULTS}, fault]
    }
    return study


def _fault(severity: str, definitions: Schema) -> Schema:
    fault = _of(KINDS[severity], definitions)
    fault["properties"] = {
        key: value if key in KINDS[severity].list_keys else _swept(value)
        for key, value in fault["properties"].items()
        if key == severity or key not in KINDS
    }
    return fault | {"required": [severity]}


def _swept(value: Schema) -> Schema:
    """One value, a grid of them, or for numbers a range."""
    one = {key: x for key, x in value.items() if key not in _ANNOTATIONS}
    forms = [one, {"type": "array", "items": one, "minItems": 1}]
    if one["type"] not in ("string", "boolean"):
        span = _of(Range)
        forms.append(span | {"properties": span["properties"] | {"min": one, "max": one}})
    return {key: value[key] for key in _ANNOTATIONS if key in value} | {"anyOf": forms}


def _of(record: type[Record], definitions: Schema | None = None) -> Schema:
    """A record's schema. Those of the records in it go to `definitions`, if that is given."""
    schema = record.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsToml)
    inner = schema.pop("$defs", {})
    if definitions is not None:
        definitions |= inner
    elif inner:
        schema["definitions"] = inner
    return schema


class _AsToml(GenerateJsonSchema):
    """Without null, which TOML lacks, and with the short forms that a record's validators take."""

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> Schema:
        array = super().tuple_schema(schema)
        if "prefixItems" in array:  # draft 7 has no such word
            array["items"] = array.pop("prefixItems")
        return array

    def model_schema(self, schema: Any) -> Schema:
        table, record = super().model_schema(schema), schema["cls"]
        del table["title"]
        for key, value in table["properties"].items():
            if value.get("default", 0) is None:
                del value["default"]
            _widen(value, record, key)
        return table


def _widen(value: Schema, record: type[Record], key: str) -> None:
    """Add the presets that stand for a table, and the lone item that stands for a list."""
    if "$ref" in value and (names := [name for name in PRESETS if _takes(record, key, name)]):
        value["anyOf"] = [{"enum": names}, {"$ref": value.pop("$ref")}]
    for form in list(value.get("anyOf", [value])):
        if form.get("type") == "array" and isinstance(item := form["items"], dict):
            if not _takes(record, key, []):
                form.setdefault("minItems", 1)
            if _takes(record, key, item.get("enum", [1])[0]):
                if form is value:
                    value["anyOf"] = [
                        {word: value.pop(word) for word in list(value) if word not in _ANNOTATIONS}
                    ]
                value["anyOf"].append(item)


def _takes(record: type[Record], key: str, value: Any) -> bool:
    try:
        record.model_validate({key: value})
    except ValidationError as error:
        return all(found["loc"][:1] != (key,) for found in error.errors())
    return True
