"""Missing inputs: the rules that fill them in, the chained equations that draw them, and pooling over the draws."""
