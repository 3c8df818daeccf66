"""FileCheck and lit. FileCheck stands alone: it imports nothing of the IR."""
