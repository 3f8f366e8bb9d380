"""An equation as a list of steps, from which a page, a workbook and a query are each written."""
