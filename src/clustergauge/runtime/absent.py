"""The values by which Python, NumPy and pandas say that a cell is empty."""


def is_absent(value: object) -> bool:
    """None, NaN, NaT or pandas' NA. An array is never absent, whatever it holds."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return not hasattr(value, "__len__") and bool(value != value)
