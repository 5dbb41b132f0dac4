# For a machine without root:  conda env create -f environment.yml && conda activate driftkick
# CUDA comes from the site's own nvcc, if that is on the PATH.
name: driftkick
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - make
  - pkg-config
  - hdf5
  - libmatio
  - json-c
  - zlib
  - yaml
  - libblas=*=*netlib
  - liblapacke=*=*netlib
  # For `make test` and `make bench`.
  - cmocka
  - python=3.12
  - pip
  - pip:
      - -r tests/requirements.txt
