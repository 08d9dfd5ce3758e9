"""What was done to the data to cluster them, in sentences for a reader who did not do it."""

from spatialclust.clustering.job import Job
from spatialclust.errors import counted, listed

_SCALES = {
    "z": "in standard deviations",
    "mad": "in median absolute deviations",
    "iqr": "in interquartile ranges",
    "range": "from its least value to its greatest",
    "rank": "by rank",
}
_MOST_NAMED = 40


def run_steps(job: Job) -> list[str]:
    """The variables and how they were changed, the bounds, and the method."""
    steps = _variables(job) if job.nodes.variables and not job.nodes.compares_series else []
    return [*steps, *_bounds(job), _method(job)]


def _variables(job: Job) -> list[str]:
    nodes, variables = job.nodes, job.nodes.variables
    steps = [f"Compared the {nodes.noun}s by {listed((variable.name for variable in variables), _MOST_NAMED)}."]
    logged = [
        f"{variable.name} + 1" if (nodes.values[:, column] == 0).any() else variable.name
        for column, variable in enumerate(variables)
        if variable.log
    ]
    if logged:
        steps.append(f"Took the logarithm of {listed(logged, _MOST_NAMED)}.")
    if categories := [variable.name for variable in variables if variable.kind == "category"]:
        steps.append(f"Treated {listed(categories, _MOST_NAMED)} as categories, which are either equal or not.")
    if not job.method.metric_free and any(variable.kind == "number" for variable in variables):
        scale = _SCALES.get(job.space.scale)
        steps.append(f"Measured each variable {scale}, so that units do not matter." if scale else "Kept the units.")
    if weights := [f"{variable.name} {variable.weight:g}" for variable in variables if variable.weight != 1]:
        others = "; the others have 1" if len(weights) < len(variables) else ""
        steps.append(f"Gave weights to the variables: {listed(weights, _MOST_NAMED)}{others}.")
    return steps


def _bounds(job: Job) -> list[str]:
    if job.bounds is None:
        return []
    limits = {"at least": job.bounds.min_size, "at most": job.bounds.max_size}
    within = " and ".join(f"{words} {size:,.12g}" for words, size in limits.items() if size is not None)
    size = f"a total {job.bounds.by} of {within}" if job.bounds.by else f"{within} {job.nodes.noun}s"
    return [f"Required each cluster to have {size}."] if within else []


def _method(job: Job) -> str:
    options = {name: vars(job.method).get(name) for name in ("distance", "smoothness")}
    if job.nodes.variables and not job.method.metric_free:
        options["metric"] = job.space.metric
    details = ", ".join(f"{name} {value}" for name, value in options.items() if value is not None)
    method = f'"{job.method.name}" ({details})' if details else f'"{job.method.name}"'
    pairs = counted(len(job.graph.edges), "pair")
    return f"Formed the clusters by the method {method}, joining only neighbours, of which there are {pairs}."
