"""What each treated unit would have done untreated: its own trend plus the shared movement."""
