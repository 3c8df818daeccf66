"""From tf ops to tfl ops."""
