"""What methods share: the problem, the objective, moves, merging, repair and the pyramid."""
