"""The analysis file, and the pipeline that runs it over many files a chunk at a time."""

from jetsmith.batch.running import run
from jetsmith.batch.summary import Summary

__all__ = ["Summary", "run"]
