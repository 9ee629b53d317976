import numpy as np
import pytest

from jetsmith.stats import Estimate
from jetsmith.studies.findings import Finding


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        (1.7, "holds"),
        (1.55, "consistent"),
        (1.35, "consistent"),
        (1.2, "fails"),
        (np.nan, "not measured"),
    ],
)
def test_verdicts(value, verdict):
    assert Finding("", "", Estimate(value, 0.1), (1.5, np.inf)).verdict == verdict


def test_errors_do_not_excuse_a_missed_aim():
    assert Finding("", "", Estimate(1.45, 0.1), (1.5, np.inf), is_aim=True).verdict == "missed"
