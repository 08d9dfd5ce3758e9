"""Reading the nodes that a job is given."""

from collections.abc import Mapping
from typing import Any

from spatialclust.errors import InputError
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import read_nodes


def nodes_of(data: Any, read_options: Mapping[str, Any]) -> Nodes:
    """A path or a table read with these options, or Nodes as they are. Series can be added to Nodes."""
    given = {option: value for option, value in read_options.items() if value is not None}
    if not isinstance(data, Nodes):
        return read_nodes(data, **given)
    series = given.pop("series", None)
    if given:
        raise InputError(f"The nodes are already read, so {next(iter(given))} does not apply. Give it to read_nodes.")
    if series is None:
        return data
    from spatialclust.nodes.series import with_series

    return with_series(data, series)
