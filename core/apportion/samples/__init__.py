"""Seeded simulators with known truth. The demos and the tests share them."""
