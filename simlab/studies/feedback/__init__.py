"""Judging a controller: its step, its margins, its cost, and its rivals."""
