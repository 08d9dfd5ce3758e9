"""Any result as a page to read."""
