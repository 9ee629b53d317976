"""The values printed in "Disentangling Quarks and Gluons with CMS Open Data"."""

from jetsmith.stats import Estimate

WINDOW_JETS = 3_250_000

# Its Table I: the quark fractions of the forward and the central jets.
FRACTIONS: dict[str, tuple[float | Estimate, float | Estimate]] = {
    "labels": (0.689, 0.510),
    "labels_unfolded": (0.711, 0.543),
    "topics_unfolded": (Estimate(0.708, 0.025), Estimate(0.561, 0.033)),
    "topics": (Estimate(0.649, 0.012), Estimate(0.466, 0.011)),
}

CASIMIR_RATIO = 9 / 4
