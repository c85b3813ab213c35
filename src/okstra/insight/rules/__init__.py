"""Adding up past runs. Nothing here imports pydantic."""
