"""The water reservoir: release water against floods and demand."""
