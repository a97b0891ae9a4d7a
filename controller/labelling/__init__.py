"""Making, checking and converting labels."""
