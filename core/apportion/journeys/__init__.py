"""Which touch earned a conversion: rules, Markov, Shapley and incremental credit."""
