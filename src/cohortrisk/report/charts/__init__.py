"""Charts, laid out once as paths and text and then written as SVG or PNG.

A report holds hundreds of panels. Matplotlib's axes take about 70 ms each, so only its rasterizer is used.
"""
