/* Only rank 0 asks for a norm, which every rank must help to compute. */
#include <petscvec.h>

int main(int argc, char **argv)
{
    Vec vector;
    PetscReal norm;
    PetscMPIInt rank;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, 4, PETSC_DECIDE, &vector));
    PetscCall(VecSetValue(vector, 4 * rank, 1.0, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(vector));
    PetscCall(VecAssemblyEnd(vector));
    if (rank == 0)
        PetscCall(VecNorm(vector, NORM_2, &norm));
    PetscCall(PetscBarrier((PetscObject)vector));
    return PetscFinalize();
}
