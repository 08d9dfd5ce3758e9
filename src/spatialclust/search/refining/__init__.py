"""The default method's search: the layout, the prices of shape, and the breeding of clusters."""
