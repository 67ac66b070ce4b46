"""The scikit-learn base classes of this package's transformers and classifiers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from faultflux.train.mgadf.checks import checked_table


class StatelessTransformer(TransformerMixin, BaseEstimator):
    """A transformer that learns nothing."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Do nothing; `transform` needs no fit."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        return tags


class BalancedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives every class the same weight, whatever its size."""

    def check_parameters(self) -> None:
        """Raise `InputError` for a parameter that `fit` could not use."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the classes `y`, of shape (n,), from the features `X`, of shape (n, features)."""
        self._fit(*self._checked_training_set(X, y))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return uncalibrated probabilities of shape (n, classes), in the order of `classes_`."""
        check_is_fitted(self)
        return self._probabilities(self._checked_features(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likeliest class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _checked_training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The features in float32, and each row's index into `classes_`."""
        features, names = checked_table(self, X, y=y, dtype=np.float32, order="C")
        self.check_parameters()
        check_classification_targets(names)
        self.classes_, labels = np.unique(names, return_inverse=True)
        return features, labels

    def _checked_features(self, X: ArrayLike) -> np.ndarray:
        return checked_table(self, X, dtype=np.float32, order="C", reset=False)

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        raise NotImplementedError

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError
