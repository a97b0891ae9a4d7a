"""The sign paper's experiment."""
