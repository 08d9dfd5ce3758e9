"""Any result into files."""
