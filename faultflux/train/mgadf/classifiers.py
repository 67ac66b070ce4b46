"""The classifier of each texture model, by the model's name, and how it is fitted."""

from collections.abc import Callable
from typing import Any

from faultflux.train.mgadf.baselines import BackPropagationNetwork, RBFNetwork, SupportVectorMachine
from faultflux.train.mgadf.estimators import BalancedClassifier
from faultflux.train.mgadf.forest import BeetleForest, Forest, LabelledRows

CLASSIFIERS: dict[str, Callable[..., BalancedClassifier]] = {
    "mgadf-svm": SupportVectorMachine,
    "mgadf-bp": BackPropagationNetwork,
    "mgadf-rbf": RBFNetwork,
    "mgadf-untuned-forest": Forest,
    "mgadf-forest": BeetleForest,
}


def new_classifier(model: str, seed: int, **parameters: Any) -> BalancedClassifier:
    classifier = CLASSIFIERS[model](**parameters)
    return classifier.set_params(random_state=seed) if hasattr(classifier, "random_state") else classifier


def fit_classifier(
    classifier: BalancedClassifier, train: LabelledRows, validation: LabelledRows, split_by: str
) -> dict[str, Any]:
    """Fit on `train`, and return the record of the tuning, if there is any.

    The forest is tuned out of bag under the paper's split by window, and else on `validation`.
    """
    if not isinstance(classifier, BeetleForest):
        classifier.fit(*train)
        return {}
    out_of_bag = split_by == "window"
    X_val, y_val = (None, None) if out_of_bag else validation
    classifier.fit(*train, X_val=X_val, y_val=y_val)
    return {
        "trees": classifier.n_estimators_,
        "minimum_leaf": classifier.min_samples_leaf_,
        "objective": "out-of-bag error" if out_of_bag else "validation error",
        "search": classifier.search_.tolist(),
    }
