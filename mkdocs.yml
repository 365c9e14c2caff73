site_name: gamete
site_description: Bayesian statistical genetics in Python
use_directory_urls: false  # so that the built pages open from disk
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [equations.css]

theme:
  name: material
  font: false  # the default fonts come from the network
  features: [content.code.copy, navigation.sections, navigation.footer]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            show_attribute_values: false
            separate_signature: true
            show_signature_annotations: true
            signature_crossrefs: true
            merge_init_into_class: true
            members_order: source
            # The hooks by which a result draws, saves and loads itself are not for users.
            filters: ["!^_", "!^(kind|report|extra_files|read_data)$"]

nav:
  - Start:
      - index.md
      - study.md
      - options.md
      - from-r.md
  - Prepare data:
      - files.md
      - crosses.md
      - pedigrees.md
      - check.md
  - Map a cross:
      - qtl.md
      - scan.md
  - Study families:
      - risk.md
      - family.md
      - family-scan.md
      - family-course.md
  - Breed:
      - mixed.md
      - genomic.md
      - herd.md
  - Model a table:
      - select.md
      - mixture.md
      - changepoint.md
      - ising.md
  - Fit your own model:
      - bugs.md
      - bugs-language.md
      - bugs-reference.md
      - bugs-data.md
      - models.md
      - tempering.md
      - model-choice.md
  - Use the results:
      - results.md
      - compare.md
      - coda.md
  - Run at scale:
      - long-runs.md
      - clusters.md
      - performance.md
  - Methods:
      - methods.md
      - qtl-method.md
      - family-method.md
      - mixed-method.md
      - marker-method.md
      - mixture-method.md
      - changepoint-method.md
      - ising-method.md
      - bugs-method.md
  - Reference:
      - api.md
      - architecture.md
