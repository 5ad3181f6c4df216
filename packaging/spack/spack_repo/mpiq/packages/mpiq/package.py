"""For Spack 1.0 and later. From the top of mpiq's sources:

spack repo add packaging/spack/spack_repo/mpiq
spack dev-build mpiq@0.1.0 ^openmpi
"""

from __future__ import annotations

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

# The MPIs that have each recorder's ABI.
FAMILIES = {
    "openmpi": ["openmpi", "hpcx-mpi", "spectrum-mpi"],
    "mpich": ["mpich", "mvapich", "mvapich2", "cray-mpich", "intel-oneapi-mpi"],
}


class Mpiq(AutotoolsPackage):
    """mpiq tells which rank of a hung MPI job waits for what, and why."""

    license("BSD-3-Clause")

    version("0.1.0")

    variant("tools", default=True, description="Build more than the plugin and the registry")
    variant("mpi", default=True, when="+tools", description="Build the recorder for the MPI")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("cxx", type="build", when="+tools")  # for libstdc++, which decodes C++ names
    depends_on("capstone@4:5", when="+tools")
    depends_on("elfutils", when="+tools")
    depends_on("libdwarf@0.10:2", when="+tools")
    depends_on("libunwind", when="+tools")
    depends_on("yajl@2.1:", when="+tools")
    depends_on("zlib-api", when="+tools")
    depends_on("mpi@3:", type="build", when="+mpi")  # the recorder needs only its header

    def configure_args(self) -> list[str]:
        arguments: list[str] = self.enable_or_disable("tools")
        mpi = self.spec["mpi"] if self.spec.satisfies("+mpi") else None
        for family, names in FAMILIES.items():
            wrapper = mpi.mpicc if mpi is not None and mpi.name in names else "no"
            arguments.append(f"--with-{family}={wrapper}")
        return arguments
