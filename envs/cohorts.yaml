channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pandas=2.3.3
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python-duckdb=1.5.1
  - pyyaml=6.0.3
  - platformdirs=4.13.0
  - pooch=1.9.0
  - python-calamine=0.6.1
  - scipy=1.17.1
  - tqdm=4.70.1
  - pip
  - pip: [pyreadstat==1.3.9]
