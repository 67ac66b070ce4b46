import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from train.stand_ins import fleet

from faultflux import InputError
from faultflux.datasets.windows import load_windows
from faultflux.train.metrics import confusion_matrix, evaluate, intervals, scores


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=50))
def test_scores_agree_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.unique(truth), average="macro", zero_division=0
    )
    found = scores(confusion_matrix(truth, predicted, 4))
    assert list(found.values()) == pytest.approx([np.mean(truth == predicted), *expected[:3]])


def test_the_interval_is_students_over_motors_and_at_least_wilsons_over_runs():
    def confusions(rights):
        return np.array([[[right, 100 - right], [100 - right, right]] for right in rights])

    rights = np.array([60, 70, 55, 80, 65])
    expected = stats.t.interval(0.95, 4, rights.mean() / 100, stats.sem(rights) / 100)
    assert intervals(confusions(rights), runs=1000)["accuracy"] == pytest.approx(expected)
    wilson = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert intervals(confusions([100, 100]), runs=20)["accuracy"] == pytest.approx(wilson, abs=1e-4)
    assert intervals(confusions([100]), runs=20) is None


def test_windows_runs_and_operating_points_are_scored_apart(tmp_path):
    windows = load_windows(fleet(tmp_path / "data.h5"), 250, 250)
    wrong = (windows.attribute("speed") == 2000) & (windows.start == 0)  # one window in four
    result = evaluate(windows, np.eye(2)[windows.labels ^ wrong])
    assert (result["by_window"]["accuracy"], result["by_run"]["accuracy"]) == (0.875, 1)
    assert result["by_window"]["confusion"] == [[35, 5], [5, 35]]
    assert [(row["value"], row["accuracy"]) for row in result["by_condition"]["speed"]] == [
        (1000, 1),
        (2000, 0.75),
    ]
    assert result["intervals_over"] == {"unit": "motor", "count": 5}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda right: right * np.nan, "80 of 80 windows have a NaN"),
        (lambda right: np.vstack([right[:-1], [0, np.inf]])[:, None], "1 of 80 .* window 79"),
        (lambda right: right[1:], r"expected \(80, 2\)"),
        (lambda right: right[:, :1], r"expected \(80, 2\)"),
        (lambda right: right.argmax(axis=1), r"expected \(80, 2\)"),
    ],
)
def test_what_cannot_be_probabilities_gets_no_score(tmp_path, spoil, cause):
    windows = load_windows(fleet(tmp_path / "data.h5"), 250, 250)
    with pytest.raises(InputError, match=cause):
        evaluate(windows, spoil(np.eye(2)[windows.labels]))
