"""Coverage-guided fuzzing of the decoder and the protocol: `make fuzz`."""
