"""Canvas, widgets, charts and keys. Nothing here knows a particular model."""
