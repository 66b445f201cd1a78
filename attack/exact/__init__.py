"""The attack on exact tables: every solution of the integer program could be the truth."""
