"""Tools for any system that has what they need. They import no model."""
