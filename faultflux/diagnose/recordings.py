"""Files and datasets to diagnoses."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np

from faultflux.argument_types import checked_arguments
from faultflux.assessment.assessor import Assessment
from faultflux.datasets.windowing import SignalChannels
from faultflux.diagnose.channels import among, columns_for, recognised, taken_as
from faultflux.diagnose.diagnosis import Diagnosis, diagnosis_of
from faultflux.diagnose.judging import Judgement, judge
from faultflux.errors import InputError, suggest
from faultflux.importing.inputs import find_files, is_dataset, printable
from faultflux.importing.recording import naming, read_recording
from faultflux.store.attributes import array_description
from faultflux.store.channels import chosen_columns
from faultflux.store.dataset import Signal, open_dataset, run_attributes
from faultflux.train.accepted_inputs import AcceptedInput, accepted_inputs
from faultflux.train.model_folder import TrainedModel, load_model, on_device


@checked_arguments
def diagnose(
    model: str | Path | TrainedModel,
    files: str | Path | Iterable[str | Path],
    *,
    signal: str | None = None,
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
    device: str | None = None,
) -> list[Diagnosis]:
    """Give each recording a class, probabilities and a severity, or call it unknown.

    A recording is resampled to the model's rate and judged stretch by stretch, without standstill. Two of
    three phases are enough. The probabilities are calibrated by temperature scaling (Guo et al., 2017).

    Parameters
    ----------
    model : str, Path or TrainedModel
        A folder that :func:`faultflux.train.train` wrote, or what it returned.
    files : str, Path or iterable of those
        Recordings in any importable format, datasets, folders or patterns.
    signal : str, optional
        Which of the model's signals the files hold, where their channels' names and units do not say.
    channels : sequence of str or int, optional
        Names, patterns or positions from 1, in the order of the model's channels.
    sample_rate : float, optional
        In Hz, for files that state none.
    ignore_clock : bool
        Take ``sample_rate`` whatever a file's times and header say.
    device : str, optional
        For a network: ``"cpu"``, ``"cuda"``, ``"cuda:1"`` or ``"mps"``. The default is the GPU, if any; a
        model that is already open stays where it is.

    Returns
    -------
    list of Diagnosis
        One for each recording, and one for each run of a dataset.

    Raises
    ------
    InputError
        If a file cannot be read, is shorter than the model needs, or lacks its channels.
    """
    judged = judged_files(opened(model, device), files, signal, channels, sample_rate, ignore_clock)
    return [diagnosis for diagnosis, _ in judged]


def opened(model: str | Path | TrainedModel, device: str | None) -> TrainedModel:
    if not isinstance(model, TrainedModel):
        return load_model(model, device)
    return model if device is None else on_device(model, device)


def judged_files(
    trained: TrainedModel,
    files: str | Path | Iterable[str | Path],
    signal: str | None = None,
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
) -> Iterator[tuple[Diagnosis, Judgement]]:
    """As `diagnose`, with what each diagnosis rests on."""
    inputs = accepted_inputs(trained)
    if signal:
        alone = [each.parts[0].signal for each in inputs if len(each.parts) == 1]
        if signal not in alone:
            hint = suggest(signal, alone) if alone else f"it needs {trained.settings.windowing.signal}"
            raise InputError(f"--signal: the model does not take '{signal}' alone; {hint}")
        inputs = [each for each in inputs if each.signals == {signal}]
    for path in find_files([files] if isinstance(files, str | Path) else files, purpose="diagnose"):
        if is_dataset(path):
            yield from _of_dataset(trained, inputs, path, channels, sample_rate)
            continue
        recording = read_recording(
            path, channels=channels, sample_rate=sample_rate, ignore_clock=ignore_clock
        )
        with naming(path):
            judged = _of_recording(trained, inputs, recording.signal, recording.sample_rate, bool(channels))
        yield diagnosis_of(trained, printable(str(path)), None, judged), judged


def _parts(inputs: Sequence[AcceptedInput]) -> list[SignalChannels]:
    return list(dict.fromkeys(part for each in inputs for part in each.parts))


def _signals(inputs: Sequence[AcceptedInput]) -> str:
    return " or ".join(dict.fromkeys("+".join(part.signal for part in each.parts) for each in inputs))


def _of_recording(
    trained: TrainedModel, inputs: Sequence[AcceptedInput], signal: Signal, rate: float, keep_order: bool
) -> Judgement:
    found = {part.signal: recognised(part, signal, keep_order) for part in _parts(inputs)}
    signals = {name: values for name, values in found.items() if values is not None}
    if any(each.signals <= signals.keys() for each in inputs):
        return judge(trained, signals, rate)
    # Nothing says what the file holds, so it is tried as each signal that has as many channels.
    alone = {each.parts[0]: each for each in inputs if len(each.parts) == 1}
    judgements = []
    for part, accepted in alone.items():
        if columns := columns_for(part, signal.channels, keep_order):
            values = taken_as(part, signal, columns)
            if values is None:
                reason = f"is in {signal.units}, but the model takes {part.signal} in {part.units}"
                judgements.append(Judgement(Assessment(None, reason=reason), accepted))
            else:
                judgements.append(judge(trained, {part.signal: values}, rate))
    if not judgements:
        counts = [f"{len(part.channels)} of {part.signal}" for part in alone or _parts(inputs)]
        taken = (" or " if alone else ", ").join(counts)
        raise InputError(
            f"has {len(signal.channels)} channel{'s' * (len(signal.channels) > 1)} "
            f"({', '.join(signal.channels[:12])}), but the model takes {taken}; "
            "choose them with --channels"
        )
    return min(
        judgements,
        key=lambda one: (
            one.assessment.probabilities is None,
            bool(one.assessment.reason),
            one.assessment.novelty or 0,
        ),
    )


def _of_dataset(
    trained: TrainedModel,
    inputs: Sequence[AcceptedInput],
    path: Path,
    channels: Sequence[str | int] | None,
    sample_rate: float | None,
) -> Iterator[tuple[Diagnosis, Judgement]]:
    with open_dataset(path) as file:
        if not len(file["runs"]):
            raise InputError(f"{path}: holds no run")
        for name, group in file["runs"].items():
            described = {key: array_description(array) for key, array in group.items()}
            held = {key for key in described if described[key].measurable}
            accepted = next((each for each in inputs if each.signals <= held), None)
            chosen = None
            if accepted and channels:  # they choose within the first signal
                names = described[accepted.parts[0].signal].channels
                chosen = chosen_columns(channels, names, str(path))
            with naming(f"{path}: run '{name}'"):
                rate = run_attributes(file, name, ["sample_rate"]).get("sample_rate")
                if not isinstance(rate, int | float) or not 0 < rate < np.inf:
                    raise InputError("needs a positive sample_rate")
                if sample_rate is not None and not np.isclose(rate, sample_rate, rtol=1e-3):
                    raise InputError(f"is sampled at {rate:g} Hz, but --sample-rate says {sample_rate:g}")
                if accepted is None:
                    reason = f"holds {', '.join(sorted(held))}, but the model takes {_signals(inputs)}"
                    judged = Judgement(Assessment(None, reason=reason), inputs[0])
                else:
                    columns = itertools.chain([chosen], itertools.repeat(None))
                    signals = {
                        p.signal: _array(group[p.signal], p, c) for p, c in zip(accepted.parts, columns)
                    }
                    judged = judge(trained, signals, rate)
            yield diagnosis_of(trained, printable(str(path)), name, judged), judged


def _array(array: h5py.Dataset, part: SignalChannels, chosen: list[int] | None) -> np.ndarray:
    signal = Signal(array[()].astype(np.float32), *array_description(array))
    columns = columns_for(
        part, [signal.channels[each] for each in chosen] if chosen else signal.channels, bool(chosen)
    )
    if columns is None or (chosen and len(chosen) > len(columns)):
        raise InputError(
            f"has {len(chosen or signal.channels)} channels of {part.signal}, but the model takes "
            f"{len(part.channels)}; choose them with --channels"
        )
    if (values := taken_as(part, signal, among(columns, chosen) if chosen else columns)) is None:
        raise InputError(f"its {part.signal} is in {signal.units}, but the model takes {part.units}")
    if not np.isfinite(values).all():
        raise InputError(f"its {part.signal} holds a NaN or an infinity")
    return values
