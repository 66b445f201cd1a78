"""Compiled presolve and search for any sparse system of equations in bounded integers."""
