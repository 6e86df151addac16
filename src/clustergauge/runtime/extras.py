"""Imports a library that comes with an extra, or says how to install that."""

import importlib
import json
import shlex
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from clustergauge.errors import InputError

_PACKAGE = "clustergauge"


def from_extra(module: str, extra: str, purpose: str) -> Any:
    """The module. `purpose` begins the error's sentence, as in "Reading the Stata file a.dta"."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the extra '{extra}' ({error}). {_advice(extra)}"
        ) from error


def _advice(extra: str) -> str:
    """The package is in no index, so the command names wherever this copy came from (PEP 610)."""
    from importlib import metadata
    from urllib.request import url2pathname

    try:
        installed = metadata.distribution(_PACKAGE)
        record, installer = installed.read_text("direct_url.json"), installed.read_text("INSTALLER")
    except metadata.PackageNotFoundError:
        record = installer = None
    by_uv = (installer or "").strip() == "uv"  # its environments have no pip
    command = (
        ["uv", "pip", "install", "--python", sys.executable]
        if by_uv
        else [sys.executable, "-m", "pip", "install"]
    )
    origin = json.loads(record or "{}")
    url = origin.get("url", "")
    path = url2pathname(urlsplit(url).path) if url.startswith("file:") else None
    if not url or (path and not Path(path).exists()):
        return f"In the project's folder, run: {shlex.join([*command, f'.[{extra}]'])}"
    if vcs := origin.get("vcs_info"):
        wanted = [f"{_PACKAGE}[{extra}] @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    elif path:
        wanted = ["-e"] * origin.get("dir_info", {}).get("editable", False) + [f"{path}[{extra}]"]
    else:
        wanted = [f"{_PACKAGE}[{extra}] @ {url}"]
    return f"Install it with: {shlex.join([*command, *wanted])}"
