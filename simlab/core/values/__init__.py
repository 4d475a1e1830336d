"""Parameters, units, formulas, messages, errors and reports: plain values that all layers share."""
