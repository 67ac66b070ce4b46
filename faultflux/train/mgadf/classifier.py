"""What the forests and their rivals share as scikit-learn classifiers."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class Classifier(ClassifierMixin, BaseEstimator):
    """Checks the input, numbers the classes, and predicts the likeliest. All weigh the classes equally."""

    def check_parameters(self) -> None:
        """Raise InputError for a setting that `fit` could not use."""
        raise NotImplementedError

    def _training(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The features in float32, and each row's place in `classes_`."""
        self.check_parameters()
        features, names = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(names)
        self.classes_, labels = np.unique(names, return_inverse=True)
        return features, labels

    def _features(self, X: ArrayLike) -> np.ndarray:
        return validate_data(self, X, dtype=np.float32, order="C", reset=False)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._probabilities(self._features(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
