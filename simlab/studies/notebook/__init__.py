"""A table of measurements, with formulas, error bars and a fitted curve. It knows no model."""
