"""Data-parallel training on `torch.distributed`: each process plays its own hands, and the gradients are averaged."""
