"""Windows as PNG files in FOLDER/split/class, the layout that image classifiers load.

export.json  the encoder, the windows, the split, and each class's folder
index.csv    each image's file, split, label, run, motor, first sample and channel
"""

import csv
import dataclasses
import json
import zlib
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from PIL import Image

from faultflux import __version__
from faultflux.datasets.splits import Split
from faultflux.datasets.windows import Windows
from faultflux.export.image_folder import FORMAT, INDEX, MANIFEST, PARTS
from faultflux.export.names import as_cell, as_file_name, distinct
from faultflux.progress import ProgressBar
from faultflux.train.registry import encoder_for

LONGEST_WINDOW = 4096  # samples; most images grow with its square
_WINDOWS_AT_ONCE = 16  # for one thread
_SAMPLE_WINDOWS = 300  # that set the scale


class ImageWriter:
    """Saves the images of a split's windows."""

    def __init__(self, split: Split, encoder: str, size: int | None, seed: int) -> None:
        self.split, self.encoder, self.size = split, encoder_for(encoder, split.train.windowing), size
        windows, channels = split.train, split.train.windowing.channels
        scale = self.encoder.scale_of(windows.balanced(_SAMPLE_WINDOWS, np.random.default_rng(seed)).read())
        self.scale = np.float32(scale)
        self.views = channels if self.encoder.channels == 1 else (", ".join(channels),)
        self.folders = distinct(map(as_file_name, windows.classes))
        self.stems = distinct(as_file_name(run["name"]) for run in windows.runs)
        self.manifest = {
            "format": FORMAT,
            "faultflux_version": __version__,
            "data": windows.name,
            "encoder": encoder,
            "windowing": dataclasses.asdict(windows.windowing),
            "scale": scale,
            "span": self.encoder.span,
            "seed": seed,
            "split": split.by,
            "split_description": split.description,
            "leaks": split.leaks,
            "folders": dict(zip(windows.classes, self.folders)),
            "images": {part: len(getattr(split, part)) * len(self.views) for part in PARTS},
        }
        self.count = sum(len(getattr(split, part)) for part in PARTS) * len(self.views)

    def write(self, folder: Path, jobs: int, progress: bool) -> None:
        for part in PARTS:
            for label in np.unique(getattr(self.split, part).labels):
                (folder / part / self.folders[label]).mkdir(parents=True)
        tasks = (
            delayed(self._save)(folder, part, getattr(self.split, part)[first : first + _WINDOWS_AT_ONCE])
            for part in PARTS
            for first in range(0, len(getattr(self.split, part)), _WINDOWS_AT_ONCE)
        )
        with (
            (folder / INDEX).open("w", encoding="utf-8-sig", newline="") as file,
            ProgressBar("images", "image", progress, total=self.count, delay=1) as bar,
        ):
            index = csv.writer(file)
            index.writerow(["file", "split", "label", "run", "motor", "start", "channel"])
            for rows in Parallel(jobs, backend="threading", return_as="generator")(tasks):
                index.writerows([as_cell(x) if isinstance(x, str) else x for x in row] for row in rows)
                bar.update(len(rows))
        (folder / MANIFEST).write_text(json.dumps(self.manifest, indent=1) + "\n", encoding="utf-8")

    def _save(self, folder: Path, part: str, windows: Windows) -> list[list]:
        rows = []
        for window, place, start, label in zip(windows.read(), windows.run, windows.start, windows.labels):
            run = windows.runs[place]
            for number, (channel, view) in enumerate(zip(self.views, self.encoder.views(window)), 1):
                name = f"{part}/{self.folders[label]}/{self.stems[place]}_{start:07d}_{number}.png"
                self._image(view).save(folder / name, compress_type=zlib.Z_RLE)
                rows.append(
                    [name, part, windows.classes[label], run["name"], run.get("motor"), start, channel]
                )
        return rows

    def _image(self, view: np.ndarray) -> Image.Image:
        black, white = self.encoder.span
        planes = (self.encoder.encode(view[None] / self.scale)[0] - black) * (255 / (white - black))
        levels = planes.clip(0, 255, out=planes).round(out=planes).astype(np.uint8)
        image = Image.fromarray(levels[0] if len(levels) == 1 else np.moveaxis(levels, 0, -1))
        return image.resize((self.size, self.size), Image.Resampling.BILINEAR) if self.size else image
