"""Re-checking a result without the fast code."""
