import pytest

from faultflux import InputError
from faultflux.store.channels import chosen_columns, columns_by_name, matching_columns, shared_columns


def test_a_name_must_pick_out_one_column():
    assert columns_by_name(["z", "x"], ["x", "y", "z"]) == [2, 0]
    assert columns_by_name(["Z"], ["x", "z"], str.lower) == [1]
    for wanted, names in [(["z"], ["x", "y"]), (["x"], ["x", "x"]), (["x", "x"], ["x", "y"])]:
        assert columns_by_name(wanted, names) is None


def test_other_names_are_taken_as_they_stand_if_they_are_as_many():
    assert matching_columns(["y", "x"], ["x", "y"]) == [1, 0]
    assert matching_columns(["y", "x"], ["x", "CH2"]) == [0, 1]
    assert matching_columns(["y", "x"], ["x", "CH2", "CH3"]) is None


def test_runs_share_channels_by_name_or_else_by_position():
    assert shared_columns([["x", "y"], ["y", "z", "x"]]) == [[0, 1], [2, 0]]
    assert shared_columns([["x", "y"], ["y", "x"]]) == [[0, 1], [1, 0]]
    assert shared_columns([["x", "y"], ["z", "x"]]) == [[0, 1], [0, 1]]
    assert shared_columns([["X1_DE", "X1_FE"], ["X2_DE", "X2_FE", "X2_BA"]]) == [[0, 1], [0, 1]]


def test_a_chosen_name_goes_before_a_position():
    assert chosen_columns(["x", "1", 2], ["x", "y", "1"], "a.h5") == [0, 2, 1]
    with pytest.raises(InputError, match="a.h5: no channel '3'"):
        chosen_columns([3], ["x", "y"], "a.h5")
