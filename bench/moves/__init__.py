"""The closed loop on pictures: real frames, the shipped networks, the monitor and a train."""
