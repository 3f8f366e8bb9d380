"""One module per section of the report. Each has `ORDER`, `TITLE` and `blocks(results)`, and is discovered."""
