"""The Python interface: thin and friendly."""
