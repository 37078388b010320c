site_name: mixwell
site_description: MCMC convergence diagnostics for Python
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/expand_help.py]
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_source: false
            show_if_no_docstring: false
nav:
  - index.md
  - Using it:
      - check.md
      - formats.md
      - large-fits.md
      - batch.md
      - watch.md
      - report.md
      - gallery.md
      - migrating.md
      - predict.md
  - Methods:
      - which-diagnostic.md
      - diagnostics.md
      - methods/local-rhat.md
      - methods/nested-rhat.md
      - methods/joint.md
      - methods/ecdf.md
      - methods/bnn.md
      - methods/cross-validation.md
      - methods/discrete.md
      - methods/classic.md
      - stopping.md
      - samplers.md
  - Evidence:
      - detection.md
      - departures.md
      - performance.md
  - api.md
