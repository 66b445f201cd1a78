"""A study, its trials and its results."""
