"""What every layer shares: names, settings, threads and optional dependencies."""
