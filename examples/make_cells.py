"""Writes cells.h5ad: made-up counts, put through scanpy's usual steps.

It needs scanpy and igraph, which the project does not.
"""

from pathlib import Path

import anndata
import numpy as np
import scanpy as sc

SIZES = {"T helper": 150, "T killer": 110, "B": 100, "monocyte": 160, "dendritic": 80}
RELATED = {"T killer": "T helper", "dendritic": "monocyte"}
RESOLUTIONS = (0.02, 0.3, 0.6, 1.0, 1.5, 2.0)
N_GENES = 300

rng = np.random.default_rng(0)
levels = {}
for kind in SIZES:
    parent = levels.get(RELATED.get(kind))
    is_marker = rng.random(N_GENES) < 0.3
    step = rng.normal(0, 0.8 if parent is None else 0.5, N_GENES) * is_marker
    levels[kind] = step if parent is None else parent + step
kinds = rng.permutation(np.repeat(list(SIZES), list(SIZES.values())))
counts = rng.poisson(np.exp([levels[kind] for kind in kinds]) * 1.5).astype(np.float32)

cells = anndata.AnnData(counts, {"cell_type": kinds})
sc.pp.normalize_total(cells)
sc.pp.log1p(cells)
sc.pp.pca(cells, n_comps=10)
sc.pp.neighbors(cells)
for resolution in RESOLUTIONS:
    sc.tl.leiden(cells, resolution, key_added=f"leiden_{resolution}", flavor="igraph")
for seed in range(10):
    for name, resolution in (("low", 0.6), ("high", 1.5)):
        key = f"{name}_seed{seed}"
        sc.tl.leiden(cells, resolution, key_added=key, random_state=seed, flavor="igraph")

kept = anndata.AnnData(obs=cells.obs, obsm={"X_pca": cells.obsm["X_pca"]})
kept.write_h5ad(Path(__file__).with_name("cells.h5ad"))
