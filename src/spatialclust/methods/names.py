"""The table of methods, by the names that users call them."""

from dataclasses import fields, replace
from typing import Any

from spatialclust.errors import InputError, check_choice
from spatialclust.methods.kmeans import KMeans
from spatialclust.methods.kmedoids import KMedoids
from spatialclust.methods.linkage import LINKAGES, Linkage, Ward
from spatialclust.methods.refined import Refined
from spatialclust.methods.riffle import Riffle
from spatialclust.methods.skater import Skater
from spatialclust.search.problem import Method

METHODS: dict[str, Any] = {
    "refined": Refined(),
    "ward": Ward(),
    "kmedoids": KMedoids(),
    **{name: Linkage(name) for name in LINKAGES if name != "ward"},
    "skater": Skater(),
    "kmeans": KMeans(),
    "riffle": Riffle(),
}


def as_method(method: str | Method, **options: Any) -> Method:
    """A method from its name, in any letter case, with those options that are not None."""
    if not isinstance(method, Method):
        name = method.lower() if isinstance(method, str) else method
        check_choice("method", name, METHODS)
        method = METHODS[name]
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        takers = [name for name, each in METHODS.items() if option in {field.name for field in fields(each)}]
        if method.name not in takers:
            flag = "--" + option.replace("_", "-")
            raise InputError(f"{flag} does not apply to {method.name}. Use --method {' or '.join(takers[:2])}.")
    return replace(method, **given)  # type: ignore[type-var]
