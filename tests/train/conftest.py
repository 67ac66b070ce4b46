import pytest

from faultflux.assessment import sampling


@pytest.fixture(scope="module")
def two_folds():
    """Halves the cost of training a fusion model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "_MOST_FOLDS", 2)
        yield
