"""From graphs to functions, and from TensorFlow's loops to TFLite's."""
