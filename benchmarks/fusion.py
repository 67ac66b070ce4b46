"""Fusion beside MiniRocket and the papers' methods: the same signals, window, and training motors.

    python benchmarks/fusion.py DATA.h5 --fresh FRESH.h5 --window 500 --signal current \
        --methods fusion minirocket resnet9
    python benchmarks/fusion.py adi.h5 --folds 3
    python benchmarks/fusion.py adi.h5 --hold-out speed_rpm 1200 1800 3000

Each method chooses among at least four settings on validation groups, and is then scored once. MiniRocket
is aeon's, which the `benchmark` extra installs. Times are CPU seconds, the choice included.
"""

import argparse
import dataclasses
import itertools
import time

import numpy as np
from scipy import linalg

from faultflux.assessment.sampling import thin_evenly
from faultflux.datasets.splits import Split, cross_validation, split_windows
from faultflux.datasets.windows import load_windows
from faultflux.train.metrics import by_window, evaluate
from faultflux.train.registry import MODEL_MODULES, Settings, TrainingTask, create_model
from faultflux.train.summary import with_interval
from faultflux.train.training import predict

TRIAL_SHARE = 4  # a setting is tried on this fraction of the windows
PENALTIES = 10.0, 1e2, 1e3, 1e4, 1e5  # of MiniRocket's ridge


def fitted(name, split, **options):
    windows = split.train
    settings = Settings(name, MODEL_MODULES[name][1], windows.classes, windows.windowing, 0, options)
    model = create_model(settings)
    return model, model.fit(TrainingTask(split.train, split.validation, split.by))


def accuracy(scores, windows):
    return float(np.mean(by_window(scores).argmax(axis=1) == windows.labels))


def thinned(split, most):
    """At most so many training and validation windows together, in their present shares."""
    share = min(1, most / (len(split.train) + len(split.validation)))
    train, validation = (
        thin_evenly(part, round(share * len(part))) for part in (split.train, split.validation)
    )
    return dataclasses.replace(split, train=train, validation=validation)


def best_of(name, split, candidates, **shared):
    trials = [
        accuracy(predict(fitted(name, split, **one, **shared)[0], split.validation), split.validation)
        for one in candidates
    ]
    print(
        f"  {name} on validation:",
        *(f"{one} {score:.1%};" for one, score in zip(candidates, trials)),
        flush=True,
    )
    return candidates[np.argmax(trials)]


def fusion(split, arguments):
    model, record = fitted("fusion", thinned(split, arguments.windows), spare_heads=False)
    print(
        "  fusion on validation:",
        *(f"{m['kind']} {m['validation_accuracy']:.1%};" for m in record["members"]),
    )
    return predict(model, split.test)


def resnet9(split, arguments):
    """The paper's network and image. It may draw from every training window."""
    split = dataclasses.replace(split, validation=thin_evenly(split.validation, 1000))
    candidates = [
        {"stack_channels": stack, "learning_rate": rate}
        for stack, rate in itertools.product((False, True), (1e-3, 3e-3))
    ]
    chosen = best_of("resnet9", split, candidates, epochs=2, images_per_epoch=arguments.images // 32)
    model, record = fitted("resnet9", split, **chosen, epochs=16, images_per_epoch=arguments.images // 16)
    print("  by epoch:", *(f"{row['validation_accuracy']:.1%}" for row in record["history"]))
    print("  converged:", record["converged"])
    return predict(model, split.test)


def mgadf_forest(split, arguments):
    candidates = [
        {"per_channel": apart, "components": count}
        for apart, count in itertools.product((False, True), (20, 50))
    ]
    chosen = best_of("mgadf-forest", thinned(split, arguments.windows // TRIAL_SHARE), candidates)
    model, record = fitted("mgadf-forest", thinned(split, arguments.windows), **chosen)
    print(f"  on all windows: {record['validation_accuracy']:.1%}")
    return predict(model, split.test)


def rocket_scores(train, test, normalised, penalties):
    """10,000 kernels and a ridge classifier, as in aeon's MiniRocketClassifier. Scores for each penalty."""
    from aeon.transformations.collection.convolution_based import MiniRocket

    known, asked = train.read(), test.read()
    if normalised:
        known, asked = (
            (x - x.mean(2, keepdims=True)) / (x.std(2, keepdims=True) + 1e-12) for x in (known, asked)
        )
    else:  # channels of other units are brought to one scale
        mean, deviation = known.mean((0, 2), keepdims=True), known.std((0, 2), keepdims=True)
        known, asked = (known - mean) / deviation, (asked - mean) / deviation
    rocket = MiniRocket(random_state=0).fit(known)
    known, asked = rocket.transform(known), rocket.transform(asked)
    mean, deviation = known.mean(axis=0), known.std(axis=0) + 1e-6
    known, asked = (known - mean) / deviation, (asked - mean) / deviation
    targets = np.eye(len(train.classes))[train.labels]
    prior = targets.mean(axis=0)
    return (asked @ weights + prior for weights in ridge_weights(known, targets - prior, penalties))


def ridge_weights(known, targets, penalties=PENALTIES):
    dual = len(known) < known.shape[1]
    gram = known @ known.T if dual else known.T @ known
    for penalty in penalties:
        system = gram.astype(float)
        system[np.diag_indices_from(system)] += penalty
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        solved = linalg.cho_solve(factor, targets if dual else known.T @ targets)
        yield known.T @ solved if dual else solved


def minirocket(split, arguments):
    trial = thinned(split, max(arguments.windows // TRIAL_SHARE, 1500))
    trials = {
        (normalised, penalty): accuracy(scores, trial.validation)
        for normalised in (False, True)
        for penalty, scores in zip(
            PENALTIES, rocket_scores(trial.train, trial.validation, normalised, PENALTIES)
        )
    }
    normalised, penalty = max(trials, key=trials.get)
    print(
        f"  minirocket on validation: {normalised=}, {penalty=:g}, {trials[normalised, penalty]:.1%}",
        flush=True,
    )
    split = thinned(split, arguments.windows)
    return next(rocket_scores(split.train.joined(split.validation), split.test, normalised, [penalty]))


METHODS = {"fusion": fusion, "minirocket": minirocket, "resnet9": resnet9, "mgadf-forest": mgadf_forest}


def comparisons(arguments):
    """Lists of splits; each list gives one score."""
    cut = arguments.window, arguments.hop, arguments.signal
    windows = load_windows(arguments.data, *cut)
    if arguments.fresh:
        split = split_windows(windows)
        test = thin_evenly(load_windows(arguments.fresh, *cut), arguments.tested)
        return [[Split(split.train.joined(split.test), split.validation, test, split.by)]]
    if arguments.hold_out:
        key, *values = arguments.hold_out
        return [[split_windows(windows, hold_out={key: value})] for value in values]
    return [cross_validation(windows, folds=arguments.folds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("data")
    add("--fresh", help="the same study with another seed, to score on")
    add("--hold-out", nargs="+", metavar="KEY VALUE", help="score at each of these values in turn")
    add("--folds", type=int, default=3)
    add("--signal", nargs="+")
    add("--window", type=int, default=256)
    add("--hop", type=int)
    add("--methods", nargs="+", choices=METHODS, default=["fusion", "minirocket"])
    add("--windows", type=int, default=12_000, help="the most to train and validate on")
    add("--tested", type=int, default=5_000, help="windows of the fresh fleet")
    add("--images", type=int, default=240_000, help="that ResNet-9 is trained on")
    arguments = parser.parse_args()
    for splits, name in itertools.product(comparisons(arguments), arguments.methods):
        started = time.process_time()
        scores = np.concatenate([METHODS[name](split, arguments) for split in splits])
        tested = splits[0].test.joined(*(split.test for split in splits[1:]))
        result = evaluate(tested, scores)
        print(
            f"{name}, {tested.windowing.signal}, {splits[0].description}: "
            f"{with_interval(result['by_window'])} % of {len(tested)} windows, "
            f"{result['by_run']['accuracy']:.1%} of runs; error "
            f"{1 - result['by_window']['accuracy']:.2%}; {time.process_time() - started:.0f} s"
        )
        print("  confusion:", tested.classes, result["by_window"]["confusion"], flush=True)


if __name__ == "__main__":
    main()
