"""What a defense costs: how far one release lies from another, and from making sense."""
