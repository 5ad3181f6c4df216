/* Only rank 0 flushes a file that all ranks share. */
#include <hdf5.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (rank == 0)
        H5Fflush(file, H5F_SCOPE_GLOBAL);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    H5Fclose(file);
    return MPI_Finalize();
}
