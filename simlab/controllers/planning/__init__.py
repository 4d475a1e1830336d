"""Inputs that take a system to a goal, and the feedback that follows them."""
