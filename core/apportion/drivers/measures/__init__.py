"""What is asked of any fitted model: contributions, synergies, curves and effects.

`catalogue.py` declares every measure, and says how to add one.
"""
