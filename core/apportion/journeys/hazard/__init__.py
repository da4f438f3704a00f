"""The hazard of converting: what any model of a log that stops at the conversion needs.

choice.py says from signs.py whether a log is of that kind, and timing.py places conversions that
have no time of their own. moments.py gives the rows that a model is fitted to, and loss.py turns
the model's hazards into conversions lost.
"""
