"""Published analyses from end to end, each a script over the rest of the package."""

from jetsmith.studies.running import SIZES, STUDIES, run

__all__ = ["SIZES", "STUDIES", "run"]
