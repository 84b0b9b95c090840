"""The one training loop, with its networks, losses, augmentation and export."""
