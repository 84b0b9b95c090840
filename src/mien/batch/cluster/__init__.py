"""The executor that spreads a run over Dask, into a folder of Parquet parts."""
