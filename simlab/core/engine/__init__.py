"""Carrying a system through time: integrators, events, commands, history and traces."""
