"""The passes for any dialect."""
