"""`spatialclust graph`."""

from spatialclust.cli import options as o
from spatialclust.cli.console import check_outputs, say, say_json, say_notes, say_wrote
from spatialclust.errors import counted, listed, number


def graph(
    source: o.Input,
    columns: o.Columns,
    filters: o.Filters,
    output: o.Output = None,
    map_file: o.MapFile = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
) -> None:
    """Build the graph alone, to choose filters by eye."""
    import numpy as np

    from spatialclust.geometry.lengths import edge_lengths
    from spatialclust.write.files import FIGURE_SUFFIXES, TABLE_SUFFIXES

    check_outputs([(output, TABLE_SUFFIXES), (map_file, FIGURE_SUFFIXES)], overwrite)
    nodes = columns.read(source, variables=[])
    built = filters.graph(nodes)
    sizes = -np.sort(-np.unique(built.parts[built.located], return_counts=True)[1])
    lengths = edge_lengths(nodes.xy, nodes.crs, built.edges)
    quantiles = np.quantile(lengths, [0.5, 0.95, 1]) if len(lengths) else ()
    spread = dict(zip(("median", "95th percentile", "longest"), quantiles, strict=False))
    notes = [*nodes.notes, *built.notes]
    if json:
        dropped = {reason: len(edges) for reason, edges in built.dropped.items()}
        counts = {"n_nodes": len(nodes), "n_edges": len(built.edges), "n_parts": len(sizes), "part_sizes": sizes}
        say_json({**counts, "dropped": dropped, "links": len(built.links), "edge_lengths": spread, "notes": notes})
    else:
        parts = counted(len(sizes), "part") + (f", of {listed(sizes)} nodes" if len(sizes) > 1 else "")
        say(f"{counted(len(nodes), 'node')} and {counted(len(built.edges), 'edge')}, in {parts}.")
        unit = "metres" if nodes.geographic else "the coordinates' units"
        if spread:
            say(f"Edge lengths in {unit}: {', '.join(f'{name} {number(value)}' for name, value in spread.items())}.")
    say_notes(notes)
    if map_file:
        from spatialclust.plot.figures import save_figure
        from spatialclust.plot.plots import draw_graph

        save_figure(draw_graph(nodes, built), map_file, overwrite)
        say_wrote(map_file)
    if output:
        from spatialclust.write.results import write_graph

        say_notes(write_graph(nodes, built, output, overwrite))
        say_wrote(output)
