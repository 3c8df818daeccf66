"""The passes that infer, simplify and change shapes."""
