# The tools and libraries that tools/wheel/build makes the wheel with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-64=2.28
  - gcc_linux-64=12
  - gxx_linux-64=12
  - cuda-nvcc=12.9 # runs on drivers from 525; CUDA 13 needs 580
  - hdf5=1.14.6=nompi*
  - libmatio
  - json-c
  - yaml
  - zlib
  - libgfortran5
  - python=3.11
  - cffi
  - scikit-build-core>=1
  - python-build
  - auditwheel
  - patchelf
  - ccache
  - cmake
  - ninja
  - pkg-config
