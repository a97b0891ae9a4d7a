"""What decides no directive. It is outside the assessed code, and nothing there imports it."""
