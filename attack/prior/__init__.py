"""What the attack believes about a block's persons before it reads the block's own cells."""
