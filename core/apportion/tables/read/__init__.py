"""From a file's bytes to columns. `table` is the one reader, and runs the rest."""
