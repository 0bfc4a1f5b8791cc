title: smoothbook
author: The smoothbook authors
copyright: "2026"
only_build_toc_files: true
# Without these, the build crawls the virtual environment.
exclude_patterns: [".*", ".*/**", _build, build, dist, "**.ipynb_checkpoints", README.md]

execute:
  # A cache would keep old outputs when the library changes.
  execute_notebooks: force
  timeout: 900
  # Warnings name the paths of the machine that built the book.
  stderr_output: remove

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  use_multitoc_numbering: true

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - numpydoc
    - sphinx_proof
    - sphinx_exercise
    - sphinx-mathjax-offline
  config:
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    myst_heading_anchors: 3
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      # The default adds a second search bar, and breaks the menu button on phones.
      navbar_persistent: []
      home_page_in_toc: true
      use_download_button: true
    autosummary_generate: false
    autodoc_member_order: groupwise
    autodoc_default_options:
      members: true
      # Inherited methods are shown, except those that scikit-learn and Python document.
      inherited-members: BaseEstimator, BaseException, tuple, object
      exclude-members: score, fit_transform, set_output, progress, set_fit_request, set_score_request, set_predict_request, set_transform_request
    autodoc_typehints: none
    default_role: code
    numpydoc_show_class_members: false
    add_module_names: false
