"""What runs in the worker process. It stands alone: nothing here imports the rest of Shadeloom."""
