"""The flags by which `choose-k` and `explain` name clusters and keep them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath

if TYPE_CHECKING:
    from clustergauge.explaining.model import ClusterModel


@dataclass(frozen=True)
class Keeping:
    save_model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a model as JSON, for `assign` to place new rows."),
    ] = None
    texts: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|FILE",
            help="A text for each row, such as those behind embeddings, to name the clusters by.",
        ),
    ] = None

    def check(self, inputs: Iterable[StrPath], also_written: Path | None = None) -> None:
        """Call this before the work."""
        if self.save_model is None:
            return
        from clustergauge.explaining.model import check_model_path

        if also_written and also_written.resolve() == self.save_model.resolve():
            raise InputError(
                f"{also_written} is named for two outputs. Give the model another name."
            )
        check_model_path(self.save_model, inputs)

    def saved(self, make: Callable[[], "ClusterModel"]) -> list[str]:
        """Write the model if that was asked for, and say so."""
        if self.save_model is None:
            return []
        model = make()
        model.save(self.save_model)
        held = (
            "rows of the data, so share it as you would the data"
            if model.contains_rows
            else "summaries, and no rows of the data"
        )
        return [f"Wrote the model to {self.save_model}. It holds {held}."]
