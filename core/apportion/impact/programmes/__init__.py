"""A gain split between programmes that overlap."""
