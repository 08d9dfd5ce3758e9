"""The one error that bad input raises, the wording that messages share, and the checks that options share."""

from collections.abc import Collection, Iterable
from numbers import Integral


class InputError(ValueError):
    """The data or the options cannot give a right answer. The message names the cause and the remedy."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 row", "1,204 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: float) -> str:
    """Four significant digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of an option's names."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"There is no {option} {value!r}. Choose from {', '.join(choices)}.")


def whole_number(value: object, name: str, least: int) -> int:
    """An option that counts something."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
