"""The best of many, and tuned thresholds and blends."""
