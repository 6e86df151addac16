"""Writes cells.h5ad. It needs the anndata package, which the project does not."""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

rng = np.random.default_rng(0)
groups = np.arange(45) % 3
obs = pd.DataFrame(
    {
        "leiden": pd.Categorical(groups.astype(str)),
        "cell_type": pd.Categorical([None, *np.array(["B", "T", "NK é"])[groups[1:]]]),
        "n_genes": pd.array([None, *rng.integers(200, 900, 44)], dtype="Int64"),
        "x": rng.normal(size=45) + groups,
    },
    index=[f"cell{n}" for n in range(45)],
)
counts = rng.poisson(4 * np.eye(3).repeat(2, axis=1)[groups] + 0.5).astype(np.float32)
cells = anndata.AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=list("ABCDEF")))
cells.obsm["X_umap"] = rng.normal(size=(45, 2))
cells.obsm["X_pca"] = rng.normal(size=(45, 4)) + 9 * np.eye(4)[groups]
cells.write_h5ad("cells.h5ad")
