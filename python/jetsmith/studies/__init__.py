"""Published analyses from end to end, each a script over the rest of the package."""

from jetsmith.studies.running import STUDIES, run
from jetsmith.studies.stages import SIZES

__all__ = ["SIZES", "STUDIES", "run"]
