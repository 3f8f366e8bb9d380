channels: [conda-forge]
dependencies:
  - python=3.11
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numpy=2.4.6
  - pandas=2.3.3
  - pillow=12.3.0
  - pydantic=2.14.1
  - python-docx=1.2.0
  - python-duckdb=1.5.1
  - pyarrow=25.0.0
  - pyyaml=6.0.3
  - seaborn-base=0.13.2
  - xlsxwriter=3.2.9
