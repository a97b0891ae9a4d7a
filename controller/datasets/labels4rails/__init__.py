"""The Labels4Rails format: annotations, their camera, and the rails that they describe."""
