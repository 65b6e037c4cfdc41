"""The pure core: speed in, estimate out. Trainer, replay and daemon all run this code."""
