"""The United States census: its schema and its published tables."""
