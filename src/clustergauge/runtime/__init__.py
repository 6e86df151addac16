"""What every expensive pass needs: compiled kernels, threads and progress."""
