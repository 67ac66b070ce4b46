"""Which column holds which channel. Channels are matched by name, and by position where the names differ."""

from collections.abc import Callable, Iterable, Sequence

from faultflux.errors import InputError, suggest

Spelling = Callable[[str], str]  # gives two names of one channel the same form


def columns_by_name(
    wanted: Iterable[str], names: Sequence[str], spelling: Spelling = str
) -> list[int] | None:
    """Where each wanted channel stands among `names`, or None unless each names a column of its own."""
    held, sought = list(map(spelling, names)), list(map(spelling, wanted))
    if len(set(sought)) == len(sought) and all(held.count(name) == 1 for name in sought):
        return [held.index(name) for name in sought]
    return None


def matching_columns(
    wanted: Sequence[str], names: Sequence[str], spelling: Spelling = str
) -> list[int] | None:
    """As `columns_by_name`. Failing that, the columns as they stand if they are as many as are wanted."""
    as_they_stand = list(range(len(names))) if len(names) == len(wanted) else None
    return columns_by_name(wanted, names, spelling) or as_they_stand


def shared_columns(runs: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each run's channel names, the columns of the channels that all the runs have."""
    common = [name for name in runs[0] if all(name in names for names in runs)]
    if len(set(map(len, runs))) > 1 or len(common) == len(runs[0]):
        by_name = [columns for names in runs if (columns := columns_by_name(common, names))]
        if len(by_name) == len(runs):
            return by_name
    return [list(range(min(map(len, runs))))] * len(runs)


def chosen_columns(choices: Iterable[str | int], names: Sequence[str], where: str) -> list[int]:
    """The columns that a user chose, each by its name or by its position from 1. An error names `where`."""
    columns = []
    for choice in map(str, choices):
        if choice in names:
            columns.append(names.index(choice))
        elif choice.isdecimal() and 1 <= int(choice) <= len(names):
            columns.append(int(choice) - 1)
        else:
            raise InputError(f"{where}: no channel '{choice}'; {suggest(choice, names)}")
    return columns
