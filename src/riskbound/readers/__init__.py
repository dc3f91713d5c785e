"""Users' files and frames as tables and arrays."""
