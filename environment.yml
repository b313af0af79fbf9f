# From this folder: conda env create -f environment.yml && conda activate bayes-labs
name: bayes-labs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - arviz>=0.23
  - comm>=0.2,<0.3
  - gensim>=4.4
  - ipykernel>=6.29,<8
  - ipython>=9,<10
  - jsonschema>=4.18,<5
  - jupyterlab>=4.3
  - matplotlib-base>=3.10
  - nltk>=3.9
  - numba>=0.61,<0.69
  - numpy>=2,<2.6
  - pandas>=2.2
  - pymc>=5.28
  - pytensor>=2.38,<3.5
  - scipy>=1.14
  - libseccomp
  - pip
  # The grader, and its pure-Python dependencies.
  - pip:
      - .
