"""Column names that do not collide."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count


def free_names(
    names: Sequence[str], taken: Iterable[str], suffix: str, fold: Callable[[str], str] = str.lower
) -> list[str]:
    """The names, with a suffix on each that is taken and a number on each repeat. `fold` says which are the same.

    Examples
    --------
    >>> free_names(["Rain", "rain", "cluster", "rain_2"], ["cluster"], "input")
    ['Rain', 'rain_3', 'cluster_input', 'rain_2']
    """
    ours = {fold(name) for name in taken}
    used, wanted, chosen = set(ours), {fold(name) for name in names}, []
    for name in names:
        if not name or fold(name) in used:
            stem = f"{name}_{suffix}" if fold(name) in ours else name or "unnamed"
            options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            name = next(option for option in options if fold(option) not in used and fold(option) not in wanted)
        used.add(fold(name))
        chosen.append(name)
    return chosen
