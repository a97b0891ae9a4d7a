"""Track fault inspection. It advises maintenance and gives the monitor nothing."""
