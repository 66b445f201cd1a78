"""The attack on noisy tables: no population fits them, so it seeks the best or the likeliest."""
