"""Methods that share out every conversion: rules, Markov and Shapley."""
