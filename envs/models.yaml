channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pandas=2.3.3
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python-duckdb=1.5.1
  - pyyaml=6.0.3
  - lifelines=0.30.3
  - numba=0.68.0
  - platformdirs=4.13.0
  - scikit-learn=1.9.1
  - scikit-survival=0.28.0
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - xgboost=3.2.0=cpu*
  - pip
  - pip: [glmstar==0.6.0]
