"""Units of work: spread over threads, processes or Dask, kept on disk, and assembled at the end."""

from jetsmith.execute.driver import execute
from jetsmith.execute.job import Failure, Job, Progress, Result, Shard, Unit
from jetsmith.execute.pools import Pool, Resources
from jetsmith.execute.results import Results
from jetsmith.execute.shards import ShardWritten, merge
from jetsmith.execute.workspace import whole_file

__all__ = [
    "Failure",
    "Job",
    "Pool",
    "Progress",
    "Resources",
    "Result",
    "Results",
    "Shard",
    "ShardWritten",
    "Unit",
    "execute",
    "merge",
    "whole_file",
]
