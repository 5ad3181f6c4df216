/* ranks: 2
 * cases: error-handler, copy-attribute, finalize
 * trap on: mpich recorded, ucx stock, ob1 stock
 * probable: never
 * rank 0: sleeping, in a callback: inside MPI_Recv, MPI_Comm_dup or MPI_Finalize
 * rank 1: blocked in MPI_Recv
 * cause: None. The callback ends in a jump, so the stack shows only an MPI function that cannot release rank 1. */
#include "hold.h"

static void handle_error(MPI_Comm *comm, int *code, ...)
{
    sem_wait(closed_gate());
}

static int copy_slowly(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    *copied = 0;
    return sem_wait(closed_gate());
}

static int delete_slowly(MPI_Comm comm, int key, void *value, void *state)
{
    return sem_wait(closed_gate());
}

static int send_on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    send_to(1, OTHER, MPI_COMM_WORLD);
    return MPI_SUCCESS;
}

static void attach_to_self(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *delete)
{
    int key;
    MPI_Comm_create_keyval(copy, delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

int main(int argc, char **argv)
{
    int value;
    MPI_Comm copy;
    MPI_Errhandler handler;
    if (start(MPI_THREAD_FUNNELED) == 1) {
        receive_from(0, OTHER, MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    /* Attributes are deleted in reverse order, so this one's callback is the last to run. */
    attach_to_self(MPI_COMM_NULL_COPY_FN, send_on_delete);
    if (strcmp(argv[1], "error-handler") == 0) {
        MPI_Comm_create_errhandler(handle_error, &handler);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
        MPI_Recv(&value, 1, MPI_DATATYPE_NULL, 1, OTHER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(argv[1], "copy-attribute") == 0) {
        attach_to_self(copy_slowly, MPI_COMM_NULL_DELETE_FN);
        MPI_Comm_dup(MPI_COMM_SELF, &copy);
    } else {
        attach_to_self(MPI_COMM_NULL_COPY_FN, delete_slowly);
    }
    return MPI_Finalize();
}
