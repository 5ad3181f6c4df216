/* Hangs with control characters and markup in every text that a program chooses: the names of a
 * communicator, a datatype and a function, and that of its source file. */
#include <mpi.h>
#include <stdio.h>

#define HOSTILE "\033[2J\a\r\n\xc2\x9b\xe2\x80\xae\xff<script>%n"

MPI_Comm comm;
MPI_Request request;
MPI_Errhandler handler;

#line 1 "file\033[2J<script>.c"
void on_error(MPI_Comm *failed, int *code, ...) __asm__("\"function\033[2J<script>\"");

void on_error(MPI_Comm *failed, int *code, ...)
{
    (void)failed, (void)code;
}

int main(int argc, char **argv)
{
    int value;
    MPI_Datatype type;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, "comm" HOSTILE);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
#ifndef MPIQ_SAMPLE_RUNTIME
    MPI_Type_set_name(type, "type" HOSTILE);
#endif
    MPI_Irecv(&value, 1, type, 0, 1, comm, &request);
    puts("ready");
    fflush(stdout);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
