import numpy as np
import pandas as pd
import pytest


def shop(n, seed=0, shares=(0.5, 0.3, 0.2)):
    """Customers in three segments, with decoy columns. Returns the table and the segments."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n, p=shares)
    favourite = np.array(["web", "store", "phone"])[segment]
    frame = pd.DataFrame(
        {
            "Customer ID": [f"C{seed}-{row:05}" for row in range(n)],
            "Income": rng.normal(np.array([30e3, 55e3, 90e3])[segment], 4e3).round(2),
            "Orders": rng.poisson(np.array([30, 12, 2])[segment]),
            "Height": rng.normal(170, 9, n).round(1),
            "Channel": np.where(rng.random(n) < 0.85, favourite, rng.choice(favourite, n)),
            "Region": rng.choice(["North", "South", "East"], n),
        }
    )
    return frame, segment


@pytest.fixture(scope="session")
def make_shop():
    return shop
