"""Writes a study's files together or not at all, and never over another study."""

import codecs
import os
import secrets
import shutil
from pathlib import Path

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion.key import (
    KEY_FILE,
    N_OPTIONS,
    QUESTIONNAIRE_FILE,
    TASKS_FILE,
    Key,
)

STUDY_FILES = (KEY_FILE, TASKS_FILE, QUESTIONNAIRE_FILE)


def check_free(folder: StrPath) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    path = Path(folder).expanduser()
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the study.")
    for name in STUDY_FILES:
        if os.path.lexists(path / name):
            raise InputError(
                f"{folder} already holds a study ({name}), and answers to it can only be scored "
                "with its key. Name another folder."
            )


def write_study(folder: StrPath, key: Key, questionnaire: str) -> None:
    from clustergauge.formats.tables.writing import write_table

    check_free(folder)
    path = Path(folder).expanduser().resolve()
    is_new = not os.path.lexists(path)
    draft = (path.parent if is_new else path) / f".{secrets.token_hex(6)}.part"
    try:
        draft.mkdir(parents=True)
        (draft / KEY_FILE).write_bytes(key.as_json().encode())
        (draft / QUESTIONNAIRE_FILE).write_bytes(questionnaire.encode())
        write_table(tasks := draft / TASKS_FILE, task_columns(key))
        # Programs read this file, and would take a byte-order mark for part of the name "item".
        tasks.write_bytes(tasks.read_bytes().removeprefix(codecs.BOM_UTF8))
        if is_new:
            draft.rename(path)  # fails if another study got there first
        else:
            _move_files(draft, path)
    except OSError as error:
        raise InputError(f"Cannot write the study to {folder}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def task_columns(key: Key) -> dict[str, list[str | None]]:
    """All that a rater may see. Topic items leave the last two options empty."""
    columns: dict[str, list[str | None]] = {
        "item": [item.id for item in key.items],
        "kind": [item.kind for item in key.items],
        "prompt": [item.prompt for item in key.items],
    }
    for n in range(max(N_OPTIONS.values())):
        columns[f"option_{n + 1}"] = [
            item.options[n] if n < len(item.options) else None for item in key.items
        ]
    return columns


def _move_files(draft: Path, folder: Path) -> None:
    claimed = []
    try:
        for name in STUDY_FILES:
            (folder / name).touch(exist_ok=False)
            claimed.append(folder / name)
            (draft / name).replace(folder / name)
    except BaseException:
        for path in claimed:
            path.unlink(missing_ok=True)
        raise
