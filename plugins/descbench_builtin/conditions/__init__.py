"""Conditions: damage done to test crops."""
