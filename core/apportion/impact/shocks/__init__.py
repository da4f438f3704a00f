"""The clicks that a recommendation causes, from shocks to a product's visits."""
