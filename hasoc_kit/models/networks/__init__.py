"""What the neural models share: devices, batches, word inputs and the training loop."""
