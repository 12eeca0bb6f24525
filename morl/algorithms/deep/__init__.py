"""Deep agents from Tianshou. Only `network` and `training` import PyTorch."""
