"""The physical systems, and the catalogue of their names."""
