"""Reading and writing: person files, releases, reconstructions, published tables, table sets."""
