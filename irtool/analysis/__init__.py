"""Questions about a program: its shapes, its results, its cost, and whether two programs agree."""
