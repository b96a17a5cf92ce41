"""Putting a fitted model to work: crops, whole photos, and what that costs."""
