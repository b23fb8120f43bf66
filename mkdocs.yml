site_name: scikit-swarm
site_description: Data mining by swarm intelligence
site_dir: build/site
use_directory_urls: false  # so that the pages also open from disk
extra_css: [style.css]
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false  # the site loads nothing from the network
  palette: {primary: teal, accent: deep orange}
  features: [content.code.copy, navigation.footer]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            # A docstring may describe several parameters on one line, or leave a plain one bare.
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [docs/docstrings.py]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_labels: false
            show_root_toc_entry: false
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorial-credit.md
      - tutorial-network.md
      - cases.md
  - Commands and files:
      - command-line.md
      - files.md
      - model-files.md
  - Rules:
      - scorecards.md
      - rules.md
      - rule-lists.md
      - links.md
      - validation.md
      - deploying.md
      - associations.md
  - Maps, networks and more:
      - swarm-map.md
      - networks.md
      - models.md
      - optimizers.md
  - Changing, large and private data:
      - monitoring.md
      - streams.md
      - distributed.md
      - pooling.md
  - Research:
      - papers.md
      - published-maps.md
      - comparing.md
  - benchmarks.md
  - limits.md
  - glossary.md
  - Developing:
      - extending.md
      - architecture.md
  - Reference:
      - reference/rules.md
      - reference/parts.md
      - reference/maps.md
      - reference/cluster.md
      - reference/bayes.md
      - reference/models.md
      - reference/optimize.md
      - reference/study.md
      - reference/metrics.md
      - reference/datasets.md
      - reference/report.md
      - reference/io.md
      - reference/distributed.md
      - reference/pooling.md
