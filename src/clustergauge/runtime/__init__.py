"""What every expensive pass needs: compiled kernels, threads or Dask workers, and progress."""
