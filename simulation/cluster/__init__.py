"""Running trials on Dask's workers."""
