"""Awkward in, Awkward out: clustering, grooming and observing jets with the C++ core."""
