"""The last stage: the page, the figures and the workbook, made from the published tables alone."""
