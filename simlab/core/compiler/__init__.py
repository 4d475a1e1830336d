"""From sympy expressions to machine code, and its cache."""
