site_name: cohortrisk
strict: true
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: mkdocs
  highlightjs: false # It would be fetched from outside.
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_if_no_docstring: true
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
markdown_extensions:
  - toc: {permalink: true}
validation:
  unrecognized_links: warn
  anchors: warn
nav:
  - Start: [index.md, install.md, tutorial.md, glossary.md, troubleshooting.md]
  - Your data: [mappings.md, files.md, long-tables.md, omop.md, missing-inputs.md]
  - Your study: [studies.md, models.md, equations.md, calculators.md, clusters.md, library.md]
  - Questions:
      - validate.md
      - explain.md
      - treated.md
      - untreated.md
      - develop.md
      - internal-validation.md
      - landmark.md
      - case-cohort.md
      - sites.md
      - monitoring.md
      - calcium.md
      - replication.md
  - Results: [report.md, findings.md, figures.md, privacy.md]
  - Look up:
      [reference.md, outputs.md, python.md, methods.md, standins.md, evidence.md, benchmarks.md, architecture.md]
