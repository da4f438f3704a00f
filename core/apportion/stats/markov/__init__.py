"""The one Markov solver: exact removal effects in a chain of any order, fitted to weighted paths.

After Anderl, Becker, von Wangenheim and Schumann (2016). A state is the last `order` channels of a
path; state 0 is the start. Every path ends in conversion or in null.
"""

from apportion.stats.markov.chain import Chain, Paths, fit, levels
from apportion.stats.markov.removal import Attribution, attribute
from apportion.stats.markov.uncertainty import solve

__all__ = ["Attribution", "Chain", "Paths", "attribute", "fit", "levels", "solve"]
