"""One Gymnasium adapter and one vector adapter, for every domain."""
