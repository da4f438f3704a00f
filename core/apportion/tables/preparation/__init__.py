"""From several exports to one table with a row a period. `steps` runs a `recipe`."""
