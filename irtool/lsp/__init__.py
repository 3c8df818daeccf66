"""The language server. Names come from a scan that takes any text; errors and shapes come from the real parser."""
