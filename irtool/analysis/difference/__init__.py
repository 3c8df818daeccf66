"""How two programs differ: in their structure, and in the values that they compute."""
