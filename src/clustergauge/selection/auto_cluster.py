"""The search for clusters as a scikit-learn estimator."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import ColumnNames, Missing, Scale
from clustergauge.data.tables import is_frame
from clustergauge.runtime.arrays import AnyArray
from clustergauge.selection.choose_k import choose_k

_FEWEST_ROWS = 2


class AutoCluster(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Finds the clusters and their number, as `choose_k` does, and predicts for new rows.

    Parameters
    ----------
    algorithm : str, estimator or callable, optional
    k : int, str or iterable of int, optional
    scale : {"auto", "standard", "none"} or bool, default "auto"
    metric : str or callable, optional
    missing : {"error", "drop", "impute", "pairwise"}, optional
    columns : list of str, optional
    ignore : list of str, optional
    random_state : int, RandomState or None, default 0
    n_jobs : int, optional
        Each is as in `choose_k`.

    Attributes
    ----------
    labels_ : ndarray
        The cluster of each row, with -1 for one that was left out.
    n_clusters_ : int
        Their number. 1 means that there are no clusters.
    choice_ : ChoiceOfK
        The whole result, with the confidence, the reason and the clusters' names.
    model_ : ClusterModel
        What `predict` uses. It can be saved, and given to `assign`.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> X, _ = make_blobs(200, centers=[(0, 0), (9, 1), (1, 10)], random_state=0)
    >>> pipeline = make_pipeline(StandardScaler(), cg.AutoCluster()).fit(X)
    >>> pipeline[-1].n_clusters_
    3
    >>> bool((pipeline.predict(X) == pipeline[-1].labels_).all())
    True
    """

    def __init__(
        self,
        *,
        algorithm: Any = None,
        k: int | str | Iterable[int] | None = None,
        scale: Scale | bool | None = "auto",
        metric: MetricLike | None = None,
        missing: Missing | None = None,
        columns: ColumnNames = None,
        ignore: ColumnNames = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.k = k
        self.scale = scale
        self.metric = metric
        self.missing = missing
        self.columns = columns
        self.ignore = ignore
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search for the clusters.

        Parameters
        ----------
        X : array, frame or sparse matrix
            A frame may have categories, ids and empty cells.
        y : ignored

        Returns
        -------
        AutoCluster
        """
        options = self.get_params(deep=False)
        if isinstance(self.random_state, np.random.RandomState):
            options["random_state"] = int(check_random_state(self.random_state).randint(2**31))
        self.choice_ = choose_k(self._checked(X, is_fit=True), **options)
        self.labels_, self.n_clusters_ = self.choice_.labels, self.choice_.k
        self.model_ = self.choice_.model
        return self

    def predict(self, X: Any) -> AnyArray:
        """The cluster of each row.

        Parameters
        ----------
        X : array, frame or sparse matrix

        Returns
        -------
        ndarray
        """
        check_is_fitted(self)
        return self.model_.predict(self._checked(X, is_fit=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing not in (None, "error")
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags

    def _checked(self, X: Any, *, is_fit: bool) -> Any:
        """scikit-learn's own checks, but a frame keeps its names and kinds of column."""
        if is_frame(X):
            return validate_data(self, X, reset=is_fit, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=is_fit,
            accept_sparse="csr",
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan" if self.missing not in (None, "error") else True,
            ensure_min_samples=_FEWEST_ROWS if is_fit else 1,
        )
