"""A study's items as its users can read them, in the key that it saves."""

import json
import tempfile
from pathlib import Path
from types import SimpleNamespace


def items_of(study):
    with tempfile.TemporaryDirectory() as folder:
        study.save(folder)
        key = json.loads(Path(folder, "key.json").read_text("utf-8"))
    return [SimpleNamespace(**item) for item in key["items"]]
