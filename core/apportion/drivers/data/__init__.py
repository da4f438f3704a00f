"""The steps by which `records` checks and types a user's table."""
