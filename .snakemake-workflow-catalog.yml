usage:
  mandatory-flags:
    desc: Install the package into Snakemake's environment first, with `pip install .` in a clone.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
