site_name: mixwell
site_description: MCMC convergence diagnostics for Python
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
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
  - First steps:
      - tutorial.md
      - concepts.md
      - recipes.md
      - migrating.md
  - One fit:
      - check.md
      - gradients.md
      - summary.md
      - gallery.md
      - report.md
      - importance.md
  - Input:
      - formats.md
      - objects.md
      - r.md
      - roles.md
      - large-fits.md
  - Many fits:
      - batch.md
      - study.md
      - calibration.md
  - Before and during a run:
      - predict.md
      - watch.md
      - stopping.md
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
  - Writing a sampler:
      - samplers.md
      - c-interface.md
  - Evidence:
      - detection.md
      - performance.md
      - departures.md
      - platforms.md
  - api.md
