"""What the monitor decided, drawn for a person."""
