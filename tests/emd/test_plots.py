import numpy as np
import pytest
from matplotlib.figure import Figure

import jetsmith as js
from emd.clouds import as_jets, random_jets


def test_the_flow_is_drawn_in_one_piece_across_the_seam(tmp_path):
    tables = [table + np.array([0, 0, np.pi]) for table in random_jets(2, 0, (20, 20))]
    flow = js.emd.flow(*as_jets(tables), radius=0.4, center=False)
    assert np.ptp(flow.first.phi) > 6
    ax = js.plots.emd_flow(flow, ax=Figure().subplots())
    ax.figure.savefig(tmp_path / "flow.png")
    first, _, lines = ax.collections
    assert np.ptp(first.get_offsets()[:, 1]) == pytest.approx(np.ptp(tables[0][:, 2]))
    assert len(lines.get_segments()) == np.count_nonzero(flow.matrix)


def test_each_dimension_is_one_labelled_curve(tmp_path):
    a, b = (as_jets(random_jets(40, seed)) for seed in (1, 2))
    options = {"edges": np.geomspace(10, 250, 12), "radius": 0.4}
    counts = [js.emd.histogram(*samples, **options) for samples in ((a,), (a, b), (b,))]
    unmixed = js.stats.unmix_pairs(*counts, fractions=(0.9, 0.1))
    ax = js.plots.correlation_dimension(unmixed, ax=Figure().subplots())
    ax.figure.savefig(tmp_path / "dimension.png")
    assert [line.get_label() for line in ax.lines] == ["qq", "qg", "gg"]
    (line,) = js.plots.correlation_dimension(counts[0], ax=Figure().subplots()).lines
    np.testing.assert_array_equal(
        line.get_ydata(), js.stats.correlation_dimension(counts[0]).values
    )
