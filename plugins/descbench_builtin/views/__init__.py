"""Views: altered copies of crops, for augmentation and pose search."""
