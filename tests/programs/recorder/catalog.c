/* ranks: 1
 * Objects whose records need more than one call's arguments. Each is known by its name. The program
 * prints by how much its heap grew over many short-lived objects, and hangs with two receives. */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define SELF MPI_COMM_SELF

enum { MANY_BLOCKS = 70000, ROUNDS = 5000 };

static int data[1024];

static void name(MPI_Datatype type, const char *text)
{
    MPI_Type_set_name(type, text);
}

static void make_datatypes(void)
{
    MPI_Datatype type, part, copy;
    int *places = calloc(MANY_BLOCKS, sizeof *places);
    MPI_Type_create_indexed_block(MANY_BLOCKS, 1, places, MPI_CHAR, &type);
    name(type, "long");
    free(places);

    MPI_Type_contiguous(2, MPI_REAL, &part);
    name(part, "held twice");
    MPI_Type_dup(part, &type);
    name(type, "outer");
    MPI_Type_get_contents(type, 0, 0, 1, NULL, NULL, &copy);
    MPI_Type_free(&copy);
#if MPI_VERSION >= 4
    MPI_Type_create_subarray_c(1, (MPI_Count[]){(MPI_Count)1 << 33}, (MPI_Count[]){4},
                               (MPI_Count[]){2}, MPI_ORDER_C, MPI_CHAR, &type);
    name(type, "large");
#endif
}

static void make_windows(void)
{
    MPI_Win window;
    void *base;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, SELF, &base, &window);
    MPI_Win_set_name(window, "closed");
    MPI_Win_fence(0, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Win_unlock(0, window);

    MPI_Win_allocate(8, 1, MPI_INFO_NULL, SELF, &base, &window);
    MPI_Win_set_name(window, "unchecked");
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, MPI_MODE_NOCHECK, window);
}

/* The view outlives its filetype. */
static void make_file(const char *path, MPI_Offset position)
{
    MPI_File file;
    MPI_Datatype gapped;
    MPI_Request request;
    MPI_File_open(SELF, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Type_vector(2, 1, 2, MPI_INT, &gapped);
    MPI_Type_commit(&gapped);
    MPI_File_set_view(file, 16, MPI_INT, gapped, "native", MPI_INFO_NULL);
    MPI_Type_free(&gapped);
    MPI_File_seek(file, position, MPI_SEEK_SET);
    MPI_File_write_all(file, data, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite(file, data, 4, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ignore(void *in, void *inout, int *count, MPI_Datatype *type)
{
}

/* Each round sends a datatype of a new shape. It has no gaps, since for one that has, MPICH 4.0
 * itself loses memory in some runs. */
static void churn(int first, int count)
{
    for (int i = first; i < first + count; i++) {
        MPI_Datatype inner, outer;
        MPI_Group all, one;
        MPI_Info info;
        MPI_Op op;
        MPI_Type_contiguous(i, MPI_INT, &inner);
        MPI_Type_vector(i, 1, 1, inner, &outer);
        MPI_Type_free(&inner);
        MPI_Type_commit(&outer);
        MPI_Send(data, 0, outer, MPI_PROC_NULL, 0, SELF);
        MPI_Type_free(&outer);
        MPI_Comm_group(SELF, &all);
        MPI_Group_incl(all, 1, (int[]){0}, &one);
        MPI_Group_free(&all);
        MPI_Group_free(&one);
        MPI_Info_create(&info);
        MPI_Info_set(info, "key", "old");
        MPI_Info_set(info, "key", "new");
        MPI_Info_free(&info);
        MPI_Op_create(ignore, 1, &op);
        MPI_Op_free(&op);
    }
}

static void receive_vector(int count, int tag, MPI_Request *request)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 3, 4, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Irecv(data + 512 * tag, 1, type, 0, tag, SELF, request);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    make_datatypes();
    make_windows();
    make_file("near", 10);
    make_file("far", 1000);
    receive_vector(5, 0, &requests[0]);
    churn(1, ROUNDS);
    long before = (long)mallinfo2().uordblks;
    churn(ROUNDS, ROUNDS);
    printf("grew %ld\n", (long)mallinfo2().uordblks - before);
    receive_vector(6, 1, &requests[1]);
    puts("ready");
    fflush(stdout);
    return MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}
