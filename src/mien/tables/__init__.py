"""Results as tables: JSON Lines, CSV, Parquet, pandas, the terminal and the video summary."""
