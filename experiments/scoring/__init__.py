"""How close a reconstruction, a guess or a noisy table comes to the truth."""
