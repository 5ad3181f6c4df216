# Builds a conda package from this tree, for each MPI family in variants.yaml:
#
#     rattler-build build --recipe packaging/conda --channel conda-forge
#
# The recorder needs only its MPI's header, so the package depends on no MPI, and serves a site's own.
package:
  name: mpiq
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  string: ${{ mpi }}_h${{ hash }}_0
  skip: not linux
  script:
    - test -x configure || autoreconf --install
    - mkdir build-conda && cd build-conda
    - ../configure --prefix="$PREFIX" --without-openmpi --without-mpich --with-${{ mpi }}="$PREFIX/bin/mpicc"
    - make -j"$CPU_COUNT" install
    - rm "$PREFIX"/lib/mpiq/*.la

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }} # for libstdc++, which decodes C++ names
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
  host:
    - ${{ mpi }}
    - capstone 5.*
    - elfutils
    - libdwarf 2.*
    - libdwarf-dev 2.*
    - libunwind
    - yajl
    - zlib
  run:
    - ${{ pin_compatible('capstone') }}
    - ${{ pin_compatible('libdwarf') }}
  ignore_run_exports:
    from_package:
      - ${{ mpi }}

tests:
  - script:
      - mpiq --version
      - test -f "$PREFIX/lib/mpiq/libmpiq_record_${{ mpi }}.so"

about:
  summary: Tells why an MPI job hangs
  license: BSD-3-Clause
  license_file: LICENSE
