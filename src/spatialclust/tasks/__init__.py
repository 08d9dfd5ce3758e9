"""Users' jobs, built on cluster()."""
