"""Writing a law as sympy, LaTeX or solver code."""
