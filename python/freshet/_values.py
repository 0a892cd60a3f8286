"""Spells Python's values as the JSON and the flags that the engine reads."""

import datetime
import decimal
import json
import math
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

Settings = Mapping[str, Any]
Path = str | os.PathLike[str]


def plain(value: Any) -> Any:
    """A value that JSON has, in place of one that it lacks."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if numpy and isinstance(value, numpy.datetime64):
        return None if numpy.isnat(value) else str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, range):
        return list(value)
    for method in ("tolist", "to_list", "to_pylist", "as_py"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a value of the type {type(value).__name__} cannot be read; give text, a number or a time")


def without_nan(value: Any) -> Any:
    """A data frame's records have NaN where a value is missing."""
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, dict):
        return {name: without_nan(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(each) for each in value]
    return value if isinstance(value, str | int | None) else without_nan(plain(value))


_strict = json.JSONEncoder(default=plain, separators=(",", ":"), allow_nan=False).encode


def to_json(value: Any) -> str:
    try:
        return _strict(value)
    except ValueError:
        return json.dumps(without_nan(value))


def setting_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, list | tuple):
        return ",".join(map(setting_text, value))
    if isinstance(value, str | int | float | os.PathLike):
        return str(value)
    if value is None:
        raise ValueError("a setting cannot be None; leave it out to get its default")
    return setting_text(plain(value))


def assignments(settings: Settings, prefix: str = "") -> Iterator[str]:
    """As NAME=VALUE. Nested dicts, and lists of them, mean what tables mean in a settings file."""
    for name, value in settings.items():
        if isinstance(value, list | tuple) and value and all(isinstance(each, Mapping) for each in value):
            value = {str(number): each for number, each in enumerate(value, 1)}
        if not isinstance(value, Mapping):
            yield f"{prefix}{name}={setting_text(value)}"
        elif value:
            yield from assignments(value, f"{prefix}{name}.")
        elif f"{prefix}{name}".startswith("scenarios.") and f"{prefix}{name}".count(".") == 1:
            yield f"{prefix}{name}="
