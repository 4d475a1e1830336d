"""Simlab: a desktop laboratory for mechanics and control."""
