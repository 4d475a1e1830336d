"""A job's waypoints from a file, as spreadsheets save it."""

from pathlib import Path
from typing import Any

from simlab.files.places import user_path
from simlab.files.text import read_text
from simlab.models.arm.design import Design
from simlab.models.arm.waypoints import Rows, waypoints_in

SUFFIXES = (".csv", ".tsv", ".txt")


def named_or_given(waypoints: Any) -> Any:
    """The waypoints of the file that this names, or else the value as it is."""
    is_file = isinstance(waypoints, str | Path) and str(waypoints).lower().endswith(SUFFIXES)
    return read_waypoints(user_path(str(waypoints))) if is_file else waypoints


def read_waypoints(path: Path) -> Rows:
    """Rows of x, y, action and perhaps dwell, checked as the parameter `waypoints` is."""
    return waypoints_in(read_text(path), path.name, Design.waypoints)
