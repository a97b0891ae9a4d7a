"""Training the track networks, and fitting the policy to them and to the camera."""
