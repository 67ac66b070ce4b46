"""ResNet-9's training speed beside the same network in plain fp32 PyTorch that is fed ready images.

    python benchmarks/training.py [DATA.h5] [--steps N] [--patient] [--threads N] [--device NAME]

Both start from the same weights and see the same batches. faultflux's time includes reading and encoding the
windows; the plain network's images are made while its clock is stopped. Without a dataset it times on tones.
"""

import argparse
import copy
import dataclasses
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from faultflux.datasets import Run, Signal, create_dataset
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.store.dataset import write_run
from faultflux.train.models.networks.inputs import choose_device
from faultflux.train.models.networks.model import NetworkModel
from faultflux.train.models.networks.training_loop import learning_rate_factor
from faultflux.train.registry import Settings, TrainingTask

BATCH = 32
FEW_STEPS = 3  # enough to time


def write_tones(path):
    """Sines with more or less of a fifth harmonic: something to time on, not a motor."""
    rng = np.random.default_rng(0)
    with create_dataset(path) as file:
        for number in range(120):
            turns = rng.uniform(0.007, 0.02) * np.arange(10_000)[:, None] + rng.random() - np.arange(3) / 3
            values = np.cos(2 * np.pi * turns) + 0.03 * (number % 4) * np.cos(10 * np.pi * turns)
            signal = Signal(np.float32(values + rng.normal(0, 0.005, values.shape)), "A", ("a", "b", "c"))
            attrs = {"label": str(number % 4), "motor": "", "sample_rate": 10_000.0}
            write_run(file, Run(f"{number:03}", attrs, {"current": signal}))
    return path


def ready(factors, layout):
    rows, columns = factors
    return (rows[..., None] * columns[:, :, None]).contiguous(memory_format=layout)


def plain_logits(network, images):
    stem = network.stem
    maps = torch.nn.functional.conv2d(images, stem.kernel, stem.bias, stem.stride).relu()
    return network.head(network.body(maps).mean(dim=(2, 3)))


def train_plainly(start, batches, steps, layout):
    """The network after an ordinary PyTorch loop, and that loop's images a second."""
    network = copy.deepcopy(start).to(memory_format=layout)
    optimizer, seconds = torch.optim.Adam(network.parameters()), []
    for step, (factors, labels) in zip(range(steps), batches):
        images = ready(factors, layout)
        images[0, 0, 0, 0].item()  # waits for a GPU
        started = time.perf_counter()
        optimizer.param_groups[0]["lr"] = 1e-3 * learning_rate_factor(step, steps)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(plain_logits(network, images), labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        network.stem.bias[0].item()
        seconds.append(time.perf_counter() - started)
    return network, BATCH / np.median(seconds[1:])


@torch.no_grad()
def accuracy(network, batches):
    return torch.cat([network(inputs).argmax(dim=1) == labels for inputs, labels in batches]).float().mean()


class SmallStem(NetworkModel):
    """With a kernel of 32 × 32, which is far kinder to the plain convolution."""

    def _network(self, layout):
        return super()._network(dataclasses.replace(layout, kernel=(32, 32), directions=(32, 32)))


def compare(create, split, steps, plain_steps, device):
    count = steps * BATCH
    settings = Settings("resnet9", "autocorrelation", split.train.classes, split.train.windowing)
    ours, untrained = (create(settings, epochs=1, images_per_epoch=count) for _ in range(2))
    untrained.inputs = dataclasses.replace(untrained.inputs, device=choose_device(device))
    torch.manual_seed(settings.seed)
    untrained.build(split.train)

    def batches():
        return untrained.batches(split.train, count, epoch=0)

    def score(network):
        return f"{accuracy(network, ours.batches(split.test, 1000)):15.1%}"

    speed = ours.fit(TrainingTask(split.train, split.validation, split.by, device=device))[
        "images_per_second"
    ]
    plain, plain_speed = train_plainly(untrained.network, batches(), plain_steps, torch.contiguous_format)
    _, last_speed = train_plainly(untrained.network, batches(), FEW_STEPS, torch.channels_last)
    started = time.perf_counter()
    loader_speed = sum(len(labels) for _, labels in batches()) / (time.perf_counter() - started)
    plain_score = score(plain) if plain_steps == steps else ""

    stem = "stem of {} x {}".format(*ours.network.layout.kernel)
    print(f"\n{stem:28}{'images/s':>9}{'faultflux is':>14}{'test accuracy':>15}")
    print(f"{'faultflux':28}{speed:9.0f}{'':14}{score(ours.network)}")
    print(f"{'plain PyTorch':28}{plain_speed:9.0f}{speed / plain_speed:13.1f}x{plain_score}")
    print(f"{'plain PyTorch, channels-last':28}{last_speed:9.0f}{speed / last_speed:13.1f}x")
    print(f"{'the loader alone':28}{loader_speed:9.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?")
    parser.add_argument("--steps", type=int, default=125)
    parser.add_argument(
        "--patient", action="store_true", help="train the plain 192 x 192 stem to the end too"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    steps, device = arguments.steps, arguments.device
    print(f"{steps * BATCH} images, on {choose_device(device)} with {arguments.threads} thread(s)")
    with tempfile.TemporaryDirectory() as folder:
        split = split_windows(load_windows(arguments.data or write_tones(Path(folder) / "tones.h5")))
        compare(NetworkModel, split, steps, steps if arguments.patient else FEW_STEPS, device)
        compare(SmallStem, split, steps, steps, device)
