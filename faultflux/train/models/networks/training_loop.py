"""The training loop: Adam with step decay until it has converged, the best epoch, and checkpoints."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from faultflux.errors import InputError
from faultflux.files import written_whole
from faultflux.progress import ProgressBar

Batch = tuple[Any, Tensor]  # what the network takes, and the labels

_DECAY = ((0.6, 1.0), (0.8, 0.3), (0.9, 0.1), (1.0, 0.03))  # until this share of the steps, this factor
_WARM_UP_STEPS = 10
_CHECKPOINT_SECONDS = 30
_PLATEAU = 0.03  # nats; a smaller gain in validation loss over the last third counts as converged
_TRAINING_PLATEAU = 0.05  # likewise
_LEAST_EPOCHS = 6  # before that is judged
_LOW_LOSS = 0.1  # nats, from which the decay of the rate takes the rest
_NO_LOSS = 0.01  # nats, below which nothing is left to gain
_CONVERGED_AT = 0.4  # of the whole training, most of whose rest is at lower rates
MOST_EPOCHS = 1000


def learning_rate_factor(step: int, steps: float) -> float:
    """A short warm-up, then step decay."""
    factor = next(factor for until, factor in _DECAY if step < until * steps)
    return factor * min(1, (step + 1) / _WARM_UP_STEPS)


def has_converged(training: Sequence[float], validation: Sequence[float]) -> bool:
    """From each epoch's losses. Validation's is too noisy to go by alone, unless it has long stood still."""

    def gain(losses: Sequence[float], share: float) -> float:
        return min(losses[: len(losses) - int(share * len(losses))]) - min(losses)

    if min(validation) < _NO_LOSS:
        return True
    is_flat = gain(validation, 1 / 3) < _PLATEAU and gain(training, 1 / 3) < _TRAINING_PLATEAU
    is_done = is_flat or min(validation) < _LOW_LOSS or gain(validation, 1 / 2) == 0
    return len(validation) >= _LEAST_EPOCHS and is_done


@dataclass
class _Progress:
    """How far a training has come."""

    step: int = 0
    totals: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # this epoch's loss, hits and images
    history: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0.0  # in training steps
    epochs: int | None = None  # in all; None until that is known
    converged: bool = False

    @property
    def best_epoch(self) -> int:
        ranks = [(row["validation_accuracy"], -row["validation_loss"]) for row in self.history]
        return ranks.index(max(ranks)) + 1


@dataclass
class TrainingLoop:
    network: nn.Module
    batches: Callable[[int, int], Iterator[Batch]]  # an epoch's, from a step on; the same at every call
    validation: Callable[[], Iterator[Batch]]
    epochs: int | None  # None: at the full rate until that has converged, and then through the decay
    steps: int  # in an epoch
    learning_rate: float
    checkpoint: Path | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        self._optimizer = torch.optim.Adam(self.network.parameters(), self.learning_rate, fused=True)
        self._state = _Progress(epochs=self.epochs)
        self._best: dict[str, Tensor] = {}

    def run(self) -> dict[str, Any]:
        """Train, from the checkpoint if there is one, and leave the network at its best epoch."""
        if self.checkpoint and self.checkpoint.exists():
            self._restore(self.checkpoint)
        state, resumed_at = self._state, self._state.step
        name = "resuming" if resumed_at else "training"
        with ProgressBar(name, "step", self.progress, initial=resumed_at) as bar:
            while len(state.history) < (state.epochs or math.inf):
                bar.total = state.epochs and state.epochs * self.steps
                self._train_epoch(bar)
                self._close_epoch()
                accuracy = state.history[-1]["validation_accuracy"]
                bar.set_postfix_str(f"epoch {len(state.history)}, validation {accuracy:.1%}")
        self.network.load_state_dict(self._best)
        images = sum(row["images"] for row in state.history)
        return {
            "history": state.history,
            "best_epoch": state.best_epoch,
            "converged": state.converged,
            "images": int(images),
            "images_per_second": images / state.seconds,
            "resumed_at_step": resumed_at,
        }

    def _rate(self, step: int) -> float:
        return self.learning_rate * learning_rate_factor(step, (self._state.epochs or math.inf) * self.steps)

    def _train_epoch(self, bar: ProgressBar) -> None:
        state, epoch = self._state, len(self._state.history)
        pending: list[Tensor] = []  # stays on the device, so that a GPU need not wait for each step
        started = time.perf_counter()
        self.network.train()
        for inputs, labels in self.batches(epoch, state.step - epoch * self.steps):
            self._optimizer.param_groups[0]["lr"] = self._rate(state.step)
            logits = self.network(inputs)
            loss = nn.functional.cross_entropy(logits, labels)
            self._optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimizer.step()
            pending.append(_tally(logits.detach(), labels))
            state.step += 1
            bar.update()
            last = state.step % self.steps == 0
            if last or time.perf_counter() - started > _CHECKPOINT_SECONDS:
                state.totals = (state.totals + torch.stack(pending).cpu().double().sum(0).numpy()).tolist()
                state.seconds += time.perf_counter() - started
                if not last:
                    self._save()
                pending, started = [], time.perf_counter()

    @torch.no_grad()
    def _close_epoch(self) -> None:
        state = self._state
        self.network.eval()
        tallies = [_tally(self.network(inputs), labels) for inputs, labels in self.validation()]
        row = {"epoch": len(state.history) + 1, "learning_rate": self._rate(state.step - 1)}
        for prefix, sums in (("", state.totals), ("validation_", torch.stack(tallies).sum(0).tolist())):
            row[f"{prefix}loss"], row[f"{prefix}accuracy"] = (np.array(sums[:2]) / sums[2]).tolist()
        if not math.isfinite(row["loss"] + row["validation_loss"]):
            raise InputError(
                f"learning_rate: training diverged at {self.learning_rate:g}; choose a lower one"
            )
        state.history.append(row | {"images": int(state.totals[2])})
        state.totals = [0.0, 0.0, 0.0]
        if state.best_epoch == row["epoch"]:
            self._best = {name: value.clone() for name, value in self.network.state_dict().items()}
        self._plan()
        self._save()

    def _plan(self) -> None:
        """Once the full rate has converged, the epochs so far set the length of the whole."""
        state, done = self._state, len(self._state.history)
        if self.epochs or not state.epochs:
            state.converged = has_converged(
                *([row[key] for row in state.history] for key in ("loss", "validation_loss"))
            )
        if not state.epochs and (state.converged or done >= MOST_EPOCHS * _CONVERGED_AT):
            state.epochs = math.ceil(done / _CONVERGED_AT)

    def _save(self) -> None:
        if self.checkpoint is None:
            return
        sections = {"now": self.network.state_dict(), "best": self._best}
        sections |= {str(number): state for number, state in self._optimizer.state_dict()["state"].items()}
        tensors = {
            f"{section}/{name}": value.contiguous()
            for section, values in sections.items()
            for name, value in values.items()
        }
        with written_whole(self.checkpoint) as draft:
            safetensors.torch.save_file(tensors, draft, {"state": json.dumps(asdict(self._state))})

    def _restore(self, path: Path) -> None:
        sections: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                self._state = _Progress(**json.loads(file.metadata()["state"]))
                for key, value in safetensors.torch.load(path.read_bytes()).items():
                    section, name = key.split("/")
                    sections.setdefault(section, {})[name] = value
        except safetensors.SafetensorError as error:
            raise InputError(
                f"{path}: the checkpoint is damaged ({error}); delete it to start again"
            ) from None
        self.network.load_state_dict(sections.pop("now"))
        self._best = sections.pop("best", {})
        parameters = list(self.network.parameters())
        moments = {int(number): state for number, state in sections.items()}
        for number, state in moments.items():
            for name in ("exp_avg", "exp_avg_sq"):  # fused Adam needs them laid out as their parameter is
                state[name] = torch.empty_like(parameters[number]).copy_(state[name])
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})


def _tally(logits: Tensor, labels: Tensor) -> Tensor:
    """A batch's summed loss, its hits and its size."""
    loss = nn.functional.cross_entropy(logits, labels, reduction="sum")
    return torch.stack([loss, (logits.argmax(dim=1) == labels).sum(), loss.new_full((), len(labels))])
