"""The checked options of a request for scores, and where its tasks run."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from clustergauge.data.options import check_name, check_seed
from clustergauge.data.partition import NoisePolicy, check_noise_policy
from clustergauge.errors import InputError
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import GpuRunner, Runner, runner_for

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class ScoringOptions:
    """With neither `exact` nor a `tolerance`, the amount of work decides whether to estimate."""

    runner: Runner
    noise: NoisePolicy | None = None
    base: float = math.e
    sigma: float | None = None
    exact: bool = False
    tolerance: float | None = None
    random_state: int = 0

    @classmethod
    def checked(
        cls,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        device: str = "cpu",
        data: Iterable[object] = (),
        noise: str | None = None,
        base: float = math.e,
        sigma: float | None = None,
        exact: bool = False,
        tolerance: float | None = None,
        random_state: int | None = 0,
    ) -> "ScoringOptions":
        """From a user's keywords. Dask `data` runs on the active Dask client, if there is one
        and no `scheduler` is given."""
        if not _is_above(1, base):
            raise InputError(f"base is {base!r}. Give a number above 1, such as 2 for bits.")
        if sigma is not None and not _is_above(0, sigma):
            raise InputError(f"sigma is {sigma!r}. Give a positive distance, or leave it out.")
        if tolerance is not None and not _is_above(0, tolerance):
            raise InputError(f"tolerance is {tolerance!r}. Give a positive number, such as 0.002.")
        if exact and tolerance is not None:
            raise InputError(
                "exact forbids estimates, and tolerance asks for them. Pass one of them."
            )
        seed = check_seed(random_state)
        runner = _runner(n_jobs, scheduler, device, data)
        return cls(runner, check_noise_policy(noise), base, sigma, exact, tolerance, seed)

    @property
    def internal_noise(self) -> NoisePolicy:
        return self.noise or "drop"

    @property
    def external_noise(self) -> NoisePolicy:
        """Kept as one group, so that discarding hard rows earns nothing."""
        return self.noise or "cluster"


Options, check_options = ScoringOptions, ScoringOptions.checked  # SHIM


def _is_above(least: float, value: object) -> bool:
    return isinstance(value, numbers.Real) and least < float(value) < math.inf


def _runner(n_jobs: int | None, scheduler: Any, device: str, data: Iterable[object]) -> Runner:
    if check_name("device", device, get_args(Device)) == "cpu":
        return choose_runner(n_jobs, scheduler, data)
    if scheduler is not None:
        raise InputError(
            'device="cuda" uses this machine\'s GPU, so it cannot go with a scheduler.'
        )
    return GpuRunner(min(runner_for(n_jobs).workers, 4))
