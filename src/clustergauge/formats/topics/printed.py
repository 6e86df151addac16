"""Undoes what a console adds to topics that it prints: prompts, wrapped lines and type names."""

import re

from clustergauge.errors import InputError

# knitr puts ## before every line of output, and reprex #>.
_KNITTED = re.compile(r"^[ \t]*#[#>](?:[ \t]|$)", re.M)
_SURELY_FROM_R = re.compile(r'^ *\[\d+,?\] +"|Highest Prob:|^Topic Words:', re.M)
_STM_WITH_COVARIATES = re.compile(r"^ *Topic Words: *\n((?: *Topic \d+:.*\n?)+)", re.M)
_R_VECTOR_LINE = re.compile(r' *\[(\d+)\] +(".*)')
_R_LIST_HEAD = re.compile(r"\[\[(\d+)\]\]|\$`?([^`]+)`?")

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|""[^"\n]++""|"(?:[^"\\\n]|\\.)*+\""""
_NUMBER = r"-?\d[\d.]*+(?:e[-+]?\d+)?"
_SCALAR = re.compile(rf"\bnp\.\w+\(({_STRING}|{_NUMBER})\)")
_ITEM = rf"u?(?:{_STRING})|\(u?(?:{_STRING}), +{_NUMBER}\)|\.\.\."
_FLAT_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})(?:\s*+,\s*+|\s++|(?=\])))++\]")
_CONSTRUCTOR = re.compile(r"\b(?:array|list|Index)\((?=\[)")
_CONSTRUCTOR_END = re.compile(r"(?<=\])(?:,\s*+(?:shape=\([\d, ]+\)|dtype=[\w'<|]+))*+\)")


def as_typed(text: str, name: str) -> str:
    """The same topics as someone would type them, or as a Python literal."""
    return _python_lists(_r_lists(_r_output(text)), name)


def _r_output(text: str) -> str:
    """Of a knitted document only its output, and of stm's labels only those of whole topics."""
    lines = [line for line in text.split("\n") if line.strip() and "```" not in line]
    output = [_KNITTED.sub("", line, count=1) for line in lines if _KNITTED.match(line)]
    if output and (len(output) == len(lines) or any(map(_SURELY_FROM_R.search, output))):
        text = "\n".join(output)
    return found[1] if (found := _STM_WITH_COVARIATES.search(text)) else text


def _r_lists(text: str) -> str:
    """R prints each vector of a list below its name, and starts each line with an index."""
    vectors: list[list[str]] = []
    label = ""
    for line in text.split("\n") if re.search(r'\[1\] +"', text) else ():
        if head := _R_LIST_HEAD.fullmatch(line.strip()):
            label = f"{head[1] or head[2]}: "
        elif found := _R_VECTOR_LINE.fullmatch(line):
            if found[1] == "1" or not vectors:
                vectors.append([label])
                label = ""
            vectors[-1] += re.findall(r'"([^"]*)"', found[2])
    if len(vectors) == 1:  # each string is then a whole topic
        return "\n".join(vectors[0][1:])
    return "\n".join(label + ", ".join(words) for label, *words in vectors) or text


def _python_lists(text: str, name: str) -> str:
    """Each list of words on one line and with commas, which NumPy leaves out."""

    def on_one_line(found: re.Match[str]) -> str:
        items = re.findall(_ITEM, found[0])
        if "..." in items:
            raise _shortened(name)
        return f"[{', '.join(item.removeprefix('u') for item in items)}]"

    text, n_lists = _FLAT_LIST.subn(on_one_line, _SCALAR.sub(r"\1", text))
    if not n_lists:
        return text
    if re.search(r"\],?\s+\.\.\.,?\s+\[", text):
        raise _shortened(name)
    if _CONSTRUCTOR.search(text):
        text = _CONSTRUCTOR_END.sub("", _CONSTRUCTOR.sub("", text))
    is_matrix = text.lstrip().startswith("[[") and text.count("[[") == 1
    return re.sub(r"\]\s+\[", "], [", text) if is_matrix else text


def _shortened(name: str) -> InputError:
    return InputError(
        f"{name} was printed with ... in place of some words or topics. Print it whole, for an "
        "array with print(words.tolist())."
    )
