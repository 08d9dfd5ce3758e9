"""cluster() and Clustering: the steps below, joined."""
