"""What drove a target: roles, states, models, effects, contributions, budgets."""
