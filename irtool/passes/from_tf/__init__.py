"""The passes from tf ops to tfl ops."""
