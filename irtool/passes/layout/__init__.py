"""The passes that choose layouts and move transposes."""
