"""What an attack shows from the tables alone, block by block, in a form for people to read."""
