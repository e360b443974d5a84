"""The optional libraries, which are imported when first needed."""

from importlib import import_module
from typing import Any

from talend_nb.errors import JobError


def library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise JobError(f"{name} is not installed", hint=f'Install it with: pip install "talend_nb[{extra}]"') from None
