"""Jet topics: the two components of two unlabelled mixtures, such as quarks and gluons."""

from jetsmith.stats.topics.dependence import Independence, independence
from jetsmith.stats.topics.derived import Distributions, TopicRoc
from jetsmith.stats.topics.fitting import TopicsWarning, combine, fit
from jetsmith.stats.topics.histograms import Histogram
from jetsmith.stats.topics.measurement import Measurement, measure
from jetsmith.stats.topics.result import Fit
from jetsmith.stats.topics.slices import Slices

__all__ = [
    "Distributions",
    "Fit",
    "Histogram",
    "Independence",
    "Measurement",
    "Slices",
    "TopicRoc",
    "TopicsWarning",
    "combine",
    "fit",
    "independence",
    "measure",
]
