"""Histograms in files: CSV, HEPData's YAML, ROOT and UHI's JSON."""
