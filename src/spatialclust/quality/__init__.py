"""How good clusters are, and how sure."""
