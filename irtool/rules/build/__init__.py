"""One constant, reshape and transpose for each dialect, and edits of regions."""
