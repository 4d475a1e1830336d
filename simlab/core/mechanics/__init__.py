"""The description of a system, and what stands on it: energy, the hand, the twin, linearising."""
