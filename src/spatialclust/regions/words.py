"""A result in words."""

import numpy as np

from spatialclust.errors import counted
from spatialclust.regions.partition import Partition


def finding(result: Partition) -> str:
    """The finding in a sentence of plain text."""
    sizes = np.bincount(result.labels + 1)[1:]
    nodes, variance = counted(int(sizes.sum()), "node"), f"{result.explained:.0%} of the variance in {subject(result)}"
    if result.k == 1:
        return f"One cluster holds {'the only node' if sizes[0] == 1 else 'all ' + nodes}, and explains {variance}."
    each = f"{sizes.min():,} to {sizes.max():,}" if sizes.min() < sizes.max() else f"{sizes[0]:,}"
    return f"The {nodes} form {result.k:,} connected clusters, of {each} each, that explain {variance}."


def subject(result: Partition) -> str:
    """What was clustered: a few variables by name, or else their number."""
    names = [variable.name for variable in result.nodes.variables]
    if result.nodes.series is not None:
        return f"their series of {counted(len(result.nodes.series), 'step')}"
    if len(names) > 4 or len("".join(names)) > 60:
        return counted(len(names), "variable")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
