"""Setup files, model files, tables and figures: everything that is read from or written to disk."""
