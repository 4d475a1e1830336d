"""The versions of Simlab's files."""

FORMAT = 1
