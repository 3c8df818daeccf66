"""The dialects. Each is imported when a program first mentions it."""
