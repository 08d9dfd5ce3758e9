"""What every result holds: a finding, tables, layers, plots and a run."""
