"""What is asked of any fitted model: contributions, synergies, curves and effects."""
