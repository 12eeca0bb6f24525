"""Deep agents from Tianshou. PyTorch is imported only when one of them runs."""
