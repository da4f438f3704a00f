"""What a column holds, from its name and its values: the one place where that is guessed."""
