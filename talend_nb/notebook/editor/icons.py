"""Line drawings on a 24 by 24 grid, each one SVG path, and the colours of the families."""

from __future__ import annotations

from zlib import crc32

from talend_nb.components.base import Component


def _circle(x: float, y: float, radius: float) -> str:
    return f"M{x - radius} {y}a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 {-2 * radius} 0"


_PAGE = "M14 3H6v18h13V8zM14 3v5h5"
_FRAME = "M3.5 5h17v14h-17z"
_DRUM = "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6"
_BRACES = "M7.5 4C3 4 7 12 2.5 12 7 12 3 20 7.5 20M16.5 4C21 4 17 12 21.5 12 17 12 21 20 16.5 20"
_TAGS = "M7 6l-5 6 5 6M17 6l5 6-5 6"
_RING = _circle(12, 12, 9)

DRAWINGS = {
    "box": "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
    "unknown": f"{_RING}M9.5 9.5c0-3.5 5-3.5 5 0 0 2-2.5 2-2.5 4M12 17v.1",
    "file": f"{_PAGE}M9 13h7M9 17h7",
    "file-in": "M17 10V8l-5-5H4v18h13v-1.5M12 3v5h5M10 15h12M19 12l3 3-3 3",
    "file-out": "M7 11V3h8l5 5v13H7v-2M15 3v5h5M2 15h12M11 12l3 3-3 3",
    "folder": "M3 5h6l2 3h10v11H3z",
    "table": f"{_FRAME}M3.5 10h17M3.5 14.5h17M9.5 5v14",
    "rows": "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
    "console": f"{_FRAME}M7 9.5l3 2.5-3 2.5M12.5 15h4",
    "map": "M3 6h4c5 0 5 12 10 12h4M3 18h4c5 0 5-12 10-12h4M18 3l3 3-3 3M18 15l3 3-3 3",
    "filter": "M3.5 5h17L14 13v6l-4 2v-8z",
    "sigma": "M18 7V5H6l7 7-7 7h12v-2",
    "sort": "M7 4v16M3.5 16.5L7 20l3.5-3.5M13 6h8M13 11h6M13 16h3",
    "unique": "M12 3l2.7 5.8 6.3.8-4.6 4.3 1.2 6.3-5.6-3.1-5.6 3.1 1.2-6.3L3 9.6l6.3-.8z",
    "unite": "M3 6h3c4 0 3 6 8 6h7M3 18h3c4 0 3-6 8-6M18 9l3 3-3 3",
    "sql": f"{_DRUM}M9 12.5L7.5 14.5 9 16.5M15 12.5l1.5 2-1.5 2M12.7 12.5l-1.4 4.5",
    "database": f"{_DRUM}M5 12c0 4 14 4 14 0",
    "database-in": "M3 6c0-4 14-4 14 0S3 10 3 6v12c0 3.5 11 4 13.5 1M17 6v4M11 15h11M19 12l3 3-3 3",
    "database-out": "M7 6c0-4 14-4 14 0S7 10 7 6v5M21 6v12c0 4-11 4-13.5 1M2 15h11M10 12l3 3-3 3",
    "mail": f"{_FRAME}M3.5 6l8.5 7 8.5-7",
    "code": "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
    "flow": f"{_circle(6, 6, 2.5)}{_circle(18, 18, 2.5)}M8.5 6H15c4 0 4 6 0 6H9c-4 0-4 6 0 6h6.5",
    "warning": "M12 4l9.5 16h-19zM12 10v4.5M12 17.5v.1",
    "check": f"{_RING}M8 12.5l3 3 5-6",
    "columns-in": "M17 10V4H3v16h14v-1M7.7 4v16M12.3 4v7M11 15h11M19 12l3 3-3 3",
    "columns-out": "M7 11V4h14v16H7v-1M16.3 4v16M11.7 4v5M2 15h11M10 12l3 3-3 3",
    "stop": "M8.5 3.5h7l5 5v7l-5 5h-7l-5-5v-7zM9.5 9.5l5 5M14.5 9.5l-5 5",
    "clock": f"{_RING}M12 7v5l3.5 2",
    "variable": "M7 4c-4 4-4 12 0 16M17 4c4 4 4 12 0 16M9 9l6 6M15 9l-6 6",
    "archive": "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
    "start": f"{_RING}M10 8.5v7l5.5-3.5z",
    "finish": "M6 21V4h13l-3 4.5 3 4.5H6",
    "loop": "M4 12v-1c0-3 2-5 5-5h11M17 3l3 3-3 3M20 12v1c0 3-2 5-5 5H4M7 15l-3 3 3 3",
    "job": f"{_FRAME}M10 9v6l5-3z",
    "joblet": "M4 8h4.5c-2-6 7-6 5 0H18v4c5.5-2 5.5 6 0 4v4H4z",
    "store": "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
    "pin": "M8 3h8l-1 6 3 5H6l3-5zM12 14v7",
    "sheet-in": "M17 10V4H3v16h14v-1M3 9h14M3 14.5h5M8 4v16M11 15h11M19 12l3 3-3 3",
    "sheet-out": "M7 11V4h14v16H7v-1M7 9h14M16 14.5h5M16 4v16M2 15h11M10 12l3 3-3 3",
    "braces-in": f"{_BRACES}M9.5 12h5M12.5 9.5L15 12l-2.5 2.5",
    "braces-out": f"{_BRACES}M12 8.5V15M9.5 12.5L12 15l2.5-2.5",
    "tags-in": f"{_TAGS}M9 12h5.5M12.5 9.5L15 12l-2.5 2.5",
    "tags-out": f"{_TAGS}M12 8.5V15M9.5 12.5L12 15l2.5-2.5",
    "pivot": "M4 4h16v16H4zM4 9h16M9 4v16M12.5 16.5c3 0 4-1 4-4M15 13.5l1.5-1.5 1.5 1.5",
    "convert": "M4 8h15M15.5 4.5L19 8l-3.5 3.5M20 16H5M8.5 12.5L5 16l3.5 3.5",
    "extract": f"{_circle(6, 7, 2.5)}{_circle(6, 17, 2.5)}M8 8.5L20 18M8 15.5L20 6",
    "replace": "M4 4h6v6H4zM14 14h6v6h-6zM14 6h3.5v4.5M15.5 8.5l2 2 2-2M10 18H6.5v-4.5M4.5 15.5l2-2 2 2",
    "split": "M3 12h4c5 0 4-6 8-6h6M7 12c5 0 4 6 8 6h6M18 3l3 3-3 3M18 15l3 3-3 3",
    "join": f"{_circle(8.5, 12, 6)}{_circle(15.5, 12, 6)}",
    "replicate": "M9 9h11v11H9zM5 15H4V4h11v1",
    "columns": f"{_FRAME}M9.2 5v14M14.8 5v14",
    "sample": "M4 5h16M4 9.7h1M9.5 9.7h1M15 9.7h1M4 14.3h16M4 19h1M9.5 19h1M15 19h1",
    "dice": f"M4 4h16v16H4z{_circle(8.5, 8.5, 0.5)}{_circle(12, 12, 0.5)}{_circle(15.5, 15.5, 0.5)}",
    "cloud": "M7 19c-6 0-6-8.5-.5-8.5C7 3 17 3 17.5 10.5 23 10.5 23 19 17 19z",
}

_FAMILIES = {
    "Files": ("#2f7fd8", "file"),
    "Databases": ("#96702e", "database"),
    "Processing": ("#7a5cd6", "map"),
    "Rows": ("#12968a", "rows"),
    "Control": ("#c9701c", "flow"),
    "Iteration": ("#3f9142", "loop"),
    "File management": ("#5a6b85", "file"),
    "Code": ("#5561c9", "code"),
    "Services": ("#0e8bb0", "cloud"),
    "Logs": ("#b5533c", "console"),
    "Reuse": ("#c2478a", "job"),
}
_OTHER_COLOURS = ("#0e8bb0", "#96702e", "#b5533c", "#6f8a1f")
_UNKNOWN = "#8a8f98"


def look(component: type[Component] | None) -> tuple[str, str]:
    """The colour and the drawing of a component, or of one whose type is not known."""
    if component is None:
        return _UNKNOWN, DRAWINGS["unknown"]
    other = _OTHER_COLOURS[crc32(component.family.encode()) % len(_OTHER_COLOURS)]
    colour, icon = _FAMILIES.get(component.family, (other, "box"))
    return colour, DRAWINGS.get(getattr(component, "icon", icon), DRAWINGS[icon])
