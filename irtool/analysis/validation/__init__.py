"""What `--validate` does: it checks each pass, and the written model in LiteRT."""
