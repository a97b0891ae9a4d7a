"""A closed loop around the supervisor: a train, a line, a controller and an operator."""
