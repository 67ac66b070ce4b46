"""Cache keys follow what the code does, and nothing else."""

import pytest

from faultflux.code_digest import code_digest

SOLVER = '''"""Solves."""
from product.units import MM
LIMIT = Field(description="mm", le=3)

def gap(width):
    """In m."""
    if width:
        width *= MM  # from mm
    return width
'''
FILES = {"fem/field/solver.py": SOLVER, "units.py": "MM = 1e-3\n", "train/job.py": "EPOCHS = 3\n"}


def digest_of(folder, changes):
    for name, text in (FILES | changes).items():
        (folder / "product" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "product" / name).write_bytes(text.encode())
    return code_digest("fem", package=folder / "product")


@pytest.mark.parametrize(
    "changes",
    [
        {"fem/field/solver.py": SOLVER.replace("\n", "\r\n")},
        {"fem/field/solver.py": SOLVER.replace("from mm", "to metres").replace("In m.", "The gap.")},
        {"fem/field/solver.py": SOLVER.replace('"mm", le=3', "\n    'millimetres', le = 3,\n")},
        {"fem/field/solver.py": SOLVER.replace('    """In m."""\n', "")},
        {"train/job.py": "EPOCHS = 4\n"},
    ],
)
def test_words_layout_and_other_code_keep_the_key(tmp_path, changes):
    assert digest_of(tmp_path / "a", {}) == digest_of(tmp_path / "b", changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"fem/field/solver.py": SOLVER.replace("*=", "/=")},
        {"fem/field/solver.py": SOLVER.replace("le=3", "le=0")},
        {"fem/field/solver.py": SOLVER.replace("    return", "        return")},
        {"fem/maps/deep/new.py": "STEP = 1\n"},
        {"units.py": "MM = 1e-2\n"},
    ],
)
def test_code_in_a_sub_folder_or_an_import_changes_the_key(tmp_path, changes):
    assert digest_of(tmp_path / "a", {}) != digest_of(tmp_path / "b", changes)
