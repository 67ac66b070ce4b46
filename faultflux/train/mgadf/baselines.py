"""The classifiers that the paper compares with its forest. It gives no settings, so these are usual ones."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from faultflux.errors import InputError
from faultflux.train.mgadf.estimators import BalancedClassifier
from faultflux.train.options import require_whole


class _StandardisedClassifier(BalancedClassifier):
    """A classifier of standardised features, with rows weighted so that the classes count alike."""

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        self.scaler_ = StandardScaler().fit(features)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the budgets are fixed
            self._fit_scaled(self._scaled(features), labels, compute_sample_weight("balanced", labels))

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(features.astype(np.float64))

    def _fit_scaled(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError


class SupportVectorMachine(_StandardisedClassifier):
    """A support vector machine (Cortes and Vapnik, 1995) with a Gaussian kernel, on standardised features.

    Its probabilities are a softmax of its decision values.

    Parameters
    ----------
    C : float
        The penalty on training errors; a larger one fits more closely.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def check_parameters(self) -> None:
        if not isinstance(self.C, int | float) or not 0 < self.C < np.inf:
            raise InputError(f"C: must be a positive number, not {self.C!r}")

    def _fit_scaled(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        self.machine_ = SVC(C=self.C).fit(features, labels, weights)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        scores = self.machine_.decision_function(self._scaled(features))
        return softmax(scores if scores.ndim == 2 else np.c_[-scores, scores], axis=1)


class BackPropagationNetwork(_StandardisedClassifier):
    """A back-propagation network (Rumelhart, Hinton and Williams, 1986) on standardised features.

    It has one hidden layer of rectified linear units, and is trained by Adam.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    epochs : int
        The most passes over the training set.
    random_state : int
        Seeds the first weights and the order of the rows.
    """

    def __init__(self, hidden: int = 100, epochs: int = 200, random_state: int = 0) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_whole("hidden", self.hidden, 1)
        require_whole("epochs", self.epochs, 1)

    def _fit_scaled(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        network = MLPClassifier([self.hidden], max_iter=self.epochs, random_state=self.random_state)
        self.network_ = network.fit(features, labels, weights)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        return self.network_.predict_proba(self._scaled(features))


class RBFNetwork(_StandardisedClassifier):
    """A radial basis function network (Moody and Darken, 1989) on standardised features.

    Gaussian units at k-means centres feed a softmax layer.

    Parameters
    ----------
    centres : int
        The number of Gaussian units.
    random_state : int
        Seeds k-means.
    """

    def __init__(self, centres: int = 100, random_state: int = 0) -> None:
        self.centres = centres
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_whole("centres", self.centres, 1)

    def _fit_scaled(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        clusters = KMeans(min(self.centres, len(features)), random_state=self.random_state)
        self.centres_ = clusters.fit(features, sample_weight=weights).cluster_centers_
        activations = rbf_kernel(features, self.centres_)
        self.unit_scaler_ = StandardScaler().fit(activations)
        self.output_ = LogisticRegression(max_iter=300)
        self.output_.fit(self.unit_scaler_.transform(activations), labels, weights)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        activations = rbf_kernel(self._scaled(features), self.centres_)
        return self.output_.predict_proba(self.unit_scaler_.transform(activations))
