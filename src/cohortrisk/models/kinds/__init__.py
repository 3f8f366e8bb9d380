"""One module per kind of model, named after it. Each holds its settings and its fit.

Slow imports wait until a fit needs them, since planning a run reads these modules too.
"""
