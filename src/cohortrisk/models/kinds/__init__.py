"""One module per kind of model, named after it. Each holds a schema and imports its solver late."""
