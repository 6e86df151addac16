"""Flags whose value may be left out, which Typer does not offer."""

from typing import Any

from typer.core import TyperCommand

from clustergauge.data.options import DEFAULT_EMBEDDING

_WITHOUT_A_VALUE = {"--embed": DEFAULT_EMBEDDING}


class Command(TyperCommand):
    """The word after such a flag is its value, unless an argument would then be missing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [one for one in self.params if one.param_type_name == "option"]
        valued = {name for one in options if not getattr(one, "is_flag", 0) for name in one.opts}
        is_value = False
        spare = len(options) - len(self.params)
        for word in args:
            spare += not is_value and not _is_flag(word)
            is_value = not is_value and word in valued and word not in _WITHOUT_A_VALUE
        spelled = [
            f"{word}={_WITHOUT_A_VALUE[word]}"
            if word in valued and word in _WITHOUT_A_VALUE and (spare < 1 or _is_flag(following))
            else word
            for word, following in zip(args, [*args[1:], "--"], strict=False)
        ]
        return super().parse_args(ctx, spelled)


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"
