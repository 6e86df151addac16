"""Word and topic intrusion studies: making one, and scoring its answers."""
