"""Reading nodes: tables, column roles and coordinates."""
