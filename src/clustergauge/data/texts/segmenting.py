"""Finds the words in scripts that put no spaces between them."""

import re
from collections.abc import Iterable
from typing import Any

from clustergauge.runtime.extras import from_extra

_IDEOGRAPHS = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_ANY = _IDEOGRAPHS + _KANA + _SOUTHEAST_ASIAN

UNSPACED = re.compile(f"[{_ANY}]+")
IDEOGRAPH, KANA = re.compile(f"[{_IDEOGRAPHS}]"), re.compile(f"[{_KANA}]")
SOUTHEAST_ASIAN = re.compile(f"[{_SOUTHEAST_ASIAN}]+")

_IDEOGRAPHS_AND_KANA = re.compile(f"[{_IDEOGRAPHS}{_KANA}]+")
_INNER_SPACE = re.compile(f"(?<=[{_ANY}]) (?=[{_ANY}])")
_ENDING = re.compile("[\u3041-\u309f]{1,2}")


def segmenters() -> list[Any]:
    purpose = "Finding the words of Chinese, Japanese or other text without spaces"
    return [from_extra(module, "languages", purpose) for module in ("rjieba", "icu4py.breakers")]


def lacks_spaces(sample: str) -> bool:
    """Whether this is Chinese, Japanese, Thai or the like that nobody has cut into words."""
    for script, longest_mean_word in ((_IDEOGRAPHS_AND_KANA, 4), (SOUTHEAST_ASIAN, 10)):
        runs = [len(run) for run in script.findall(sample)]
        if sum(runs) > max(0.3 * len(sample), longest_mean_word * len(runs)):
            return True
    return False


def with_spaces(documents: Iterable[str]) -> list[str]:
    """Each document decides for itself, so a new one is cut just as an old one was.

    Jieba knows many more words of simplified Chinese than ICU does, and no other language.
    """
    jieba, icu = segmenters()

    def by_icu(run: re.Match[str]) -> str:
        return " ".join(["", *icu.WordBreaker(run[0], "und"), ""])

    def by_either(run: re.Match[str]) -> str:
        return " ".join(["", *jieba.cut(run[0]), ""]) if _is_simplified(run[0]) else by_icu(run)

    return [UNSPACED.sub(by_icu if KANA.search(one) else by_either, one) for one in documents]


def without_spaces(phrase: str) -> str:
    """Adjacent words as their script writes them."""
    return _INNER_SPACE.sub("", phrase)


def is_ending(token: str) -> bool:
    """One or two hiragana are a particle, or a piece that was cut off a Japanese verb."""
    return bool(_ENDING.fullmatch(token))


def _is_simplified(run: str) -> bool:
    return len(run.encode("gb2312", "ignore")) == 2 * len(run)
