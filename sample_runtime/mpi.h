/* The sample runtime's part of MPI. Build programs with mpiq-sample-cc, and start them with
 * mpiq-sample-run. What is declared here behaves as the MPI standard says, except that a send
 * cannot be cancelled and that MPI_Barrier is the only collective on an intercommunicator. */
#ifndef MPIQ_SAMPLE_MPI_H
#define MPIQ_SAMPLE_MPI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MPIQ_SAMPLE_RUNTIME 1
#define MPI_VERSION 2
#define MPI_SUBVERSION 2

/* A handle is its object's address, except that predefined objects have small numbers. */
typedef struct mpiq_sample_comm *MPI_Comm;
typedef struct mpiq_sample_request *MPI_Request;
typedef struct mpiq_sample_errhandler *MPI_Errhandler;
typedef struct mpiq_sample_group *MPI_Group;
typedef struct mpiq_sample_datatype *MPI_Datatype;
typedef struct mpiq_sample_op *MPI_Op;
typedef struct mpiq_sample_info *MPI_Info;
typedef intptr_t MPI_Aint;
typedef int MPI_Fint;

typedef struct MPI_Status {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int private_cancelled;
    int64_t private_bytes;
} MPI_Status;

#define MPI_COMM_NULL ((MPI_Comm)0x100)
#define MPI_COMM_WORLD ((MPI_Comm)0x101)
#define MPI_COMM_SELF ((MPI_Comm)0x102)
#define MPI_REQUEST_NULL ((MPI_Request)0x200)
#define MPI_ERRHANDLER_NULL ((MPI_Errhandler)0x300)
#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)0x301)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)0x302)
#define MPI_GROUP_NULL ((MPI_Group)0x400)
#define MPI_GROUP_EMPTY ((MPI_Group)0x401)
#define MPI_INFO_NULL ((MPI_Info)0x500)

#define MPI_OP_NULL ((MPI_Op)0x600)
#define MPI_MAX ((MPI_Op)0x601)
#define MPI_MIN ((MPI_Op)0x602)
#define MPI_SUM ((MPI_Op)0x603)
#define MPI_PROD ((MPI_Op)0x604)
#define MPI_LAND ((MPI_Op)0x605)
#define MPI_LOR ((MPI_Op)0x606)
#define MPI_LXOR ((MPI_Op)0x607)
#define MPI_BAND ((MPI_Op)0x608)
#define MPI_BOR ((MPI_Op)0x609)
#define MPI_BXOR ((MPI_Op)0x60a)
#define MPI_MAXLOC ((MPI_Op)0x60b)
#define MPI_MINLOC ((MPI_Op)0x60c)

#define MPI_DATATYPE_NULL ((MPI_Datatype)0x700)
#define MPI_CHAR ((MPI_Datatype)0x701)
#define MPI_SIGNED_CHAR ((MPI_Datatype)0x702)
#define MPI_UNSIGNED_CHAR ((MPI_Datatype)0x703)
#define MPI_BYTE ((MPI_Datatype)0x704)
#define MPI_SHORT ((MPI_Datatype)0x705)
#define MPI_UNSIGNED_SHORT ((MPI_Datatype)0x706)
#define MPI_INT ((MPI_Datatype)0x707)
#define MPI_UNSIGNED ((MPI_Datatype)0x708)
#define MPI_LONG ((MPI_Datatype)0x709)
#define MPI_UNSIGNED_LONG ((MPI_Datatype)0x70a)
#define MPI_LONG_LONG_INT ((MPI_Datatype)0x70b)
#define MPI_LONG_LONG MPI_LONG_LONG_INT
#define MPI_UNSIGNED_LONG_LONG ((MPI_Datatype)0x70c)
#define MPI_INT8_T ((MPI_Datatype)0x70d)
#define MPI_UINT8_T ((MPI_Datatype)0x70e)
#define MPI_INT16_T ((MPI_Datatype)0x70f)
#define MPI_UINT16_T ((MPI_Datatype)0x710)
#define MPI_INT32_T ((MPI_Datatype)0x711)
#define MPI_UINT32_T ((MPI_Datatype)0x712)
#define MPI_INT64_T ((MPI_Datatype)0x713)
#define MPI_UINT64_T ((MPI_Datatype)0x714)
#define MPI_C_BOOL ((MPI_Datatype)0x715)
#define MPI_WCHAR ((MPI_Datatype)0x716)
#define MPI_AINT ((MPI_Datatype)0x717)
#define MPI_FLOAT ((MPI_Datatype)0x718)
#define MPI_DOUBLE ((MPI_Datatype)0x719)
#define MPI_LONG_DOUBLE ((MPI_Datatype)0x71a)
#define MPI_2INT ((MPI_Datatype)0x71b)
#define MPI_LONG_INT ((MPI_Datatype)0x71c)
#define MPI_FLOAT_INT ((MPI_Datatype)0x71d)
#define MPI_DOUBLE_INT ((MPI_Datatype)0x71e)

#define MPI_ANY_SOURCE (-1)
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-2)
#define MPI_UNDEFINED (-32766)
#define MPI_KEYVAL_INVALID (-1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)1)
#define MPI_UNWEIGHTED ((int *)2)
#define MPI_WEIGHTS_EMPTY ((int *)3)
#define MPI_BSEND_OVERHEAD 0
#define MPI_MAX_OBJECT_NAME 64
#define MPI_MAX_ERROR_STRING 256
#define MPI_MAX_PROCESSOR_NAME 256

enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE };
enum { MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR, MPI_UNEQUAL };
enum { MPI_CART = 1, MPI_GRAPH, MPI_DIST_GRAPH };
enum { MPI_COMM_TYPE_SHARED };
enum { MPI_ORDER_C, MPI_ORDER_FORTRAN };
enum { MPI_TAG_UB, MPI_HOST, MPI_IO, MPI_WTIME_IS_GLOBAL };

enum {
    MPI_COMBINER_NAMED,
    MPI_COMBINER_DUP,
    MPI_COMBINER_CONTIGUOUS,
    MPI_COMBINER_VECTOR,
    MPI_COMBINER_HVECTOR,
    MPI_COMBINER_INDEXED,
    MPI_COMBINER_HINDEXED,
    MPI_COMBINER_INDEXED_BLOCK,
    MPI_COMBINER_HINDEXED_BLOCK,
    MPI_COMBINER_STRUCT,
    MPI_COMBINER_SUBARRAY,
    MPI_COMBINER_RESIZED = 15
};

enum {
    MPI_SUCCESS,
    MPI_ERR_BUFFER,
    MPI_ERR_COUNT,
    MPI_ERR_TYPE,
    MPI_ERR_TAG,
    MPI_ERR_COMM,
    MPI_ERR_RANK,
    MPI_ERR_REQUEST,
    MPI_ERR_ROOT,
    MPI_ERR_GROUP,
    MPI_ERR_OP,
    MPI_ERR_TOPOLOGY,
    MPI_ERR_DIMS,
    MPI_ERR_ARG,
    MPI_ERR_UNKNOWN,
    MPI_ERR_TRUNCATE,
    MPI_ERR_OTHER,
    MPI_ERR_INTERN,
    MPI_ERR_IN_STATUS,
    MPI_ERR_PENDING,
    MPI_ERR_KEYVAL,
    MPI_ERR_LASTCODE
};

typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *type);
typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int keyval, void *extra_state, void *value,
                                        void *copy, int *copied);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void *value,
                                          void *extra_state);
typedef int MPI_Grequest_query_function(void *extra_state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *extra_state);
typedef int MPI_Grequest_cancel_function(void *extra_state, int complete);

/* ---- Environment ---- */

int MPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Finalize(void);
int MPI_Abort(MPI_Comm comm, int code);
int MPI_Initialized(int *flag);
int MPI_Finalized(int *flag);
int MPI_Query_thread(int *provided);
int MPI_Is_thread_main(int *flag);
int MPI_Get_version(int *version, int *subversion);
int MPI_Get_processor_name(char *name, int *length);
double MPI_Wtime(void);
double MPI_Wtick(void);

/* ---- Point-to-point ---- */

int MPI_Send(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
int MPI_Ssend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
int MPI_Bsend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
int MPI_Rsend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
int MPI_Recv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status);
int MPI_Isend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request);
int MPI_Issend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request *request);
int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request);
int MPI_Send_init(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request);
int MPI_Ssend_init(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                   MPI_Request *request);
int MPI_Recv_init(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request);
int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int dest, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int source, int in_tag,
                 MPI_Comm comm, MPI_Status *status);
int MPI_Sendrecv_replace(void *data, int count, MPI_Datatype type, int dest, int out_tag,
                         int source, int in_tag, MPI_Comm comm, MPI_Status *status);
int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status);
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status);
int MPI_Buffer_attach(void *buffer, int size);
int MPI_Buffer_detach(void *buffer_address, int *size);

/* ---- Requests and statuses ---- */

int MPI_Start(MPI_Request *request);
int MPI_Startall(int count, MPI_Request *requests);
int MPI_Cancel(MPI_Request *request);
int MPI_Request_free(MPI_Request *request);
int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status);
int MPI_Wait(MPI_Request *request, MPI_Status *status);
int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses);
int MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status);
int MPI_Waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses);
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status);
int MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses);
int MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status);
int MPI_Testsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses);
int MPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *free_state,
                       MPI_Grequest_cancel_function *cancel, void *extra_state,
                       MPI_Request *request);
int MPI_Grequest_complete(MPI_Request request);
int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count);
int MPI_Test_cancelled(const MPI_Status *status, int *flag);
int MPI_Status_set_elements(MPI_Status *status, MPI_Datatype type, int count);
int MPI_Status_set_cancelled(MPI_Status *status, int flag);

/* ---- Datatypes and reduction operations ---- */

int MPI_Type_size(MPI_Datatype type, int *size);
int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent);
int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent);
int MPI_Type_get_envelope(MPI_Datatype type, int *integers, int *addresses, int *parts,
                          int *combiner);
int MPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int part_room,
                          int *integers, MPI_Aint *addresses, MPI_Datatype *parts);
int MPI_Type_set_name(MPI_Datatype type, const char *name);
int MPI_Type_get_name(MPI_Datatype type, char *name, int *length);
int MPI_Get_address(const void *place, MPI_Aint *address);
int MPI_Type_dup(MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_contiguous(int count, MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_vector(int count, int length, int stride, MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype element,
                            MPI_Datatype *made);
int MPI_Type_indexed(int count, const int *lengths, const int *offsets, MPI_Datatype element,
                     MPI_Datatype *made);
int MPI_Type_create_hindexed(int count, const int *lengths, const MPI_Aint *offsets,
                             MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_create_indexed_block(int count, int length, const int *offsets, MPI_Datatype element,
                                  MPI_Datatype *made);
int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint *offsets,
                                   MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_create_struct(int count, const int *lengths, const MPI_Aint *offsets,
                           const MPI_Datatype *elements, MPI_Datatype *made);
int MPI_Type_create_subarray(int ndims, const int *sizes, const int *subsizes, const int *starts,
                             int order, MPI_Datatype element, MPI_Datatype *made);
int MPI_Type_create_resized(MPI_Datatype element, MPI_Aint lower, MPI_Aint extent,
                            MPI_Datatype *made);
int MPI_Type_commit(MPI_Datatype *type);
int MPI_Type_free(MPI_Datatype *type);
int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op);
int MPI_Op_commutative(MPI_Op op, int *commutes);
int MPI_Op_free(MPI_Op *op);

/* ---- Collectives ---- */

int MPI_Barrier(MPI_Comm comm);
int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Reduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm);
int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm);
int MPI_Scan(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Gather(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
               MPI_Datatype in_type, int root, MPI_Comm comm);
int MPI_Gatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                const int *in_counts, const int *in_offsets, MPI_Datatype in_type, int root,
                MPI_Comm comm);
int MPI_Scatter(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                MPI_Datatype in_type, int root, MPI_Comm comm);
int MPI_Scatterv(const void *out, const int *out_counts, const int *out_offsets,
                 MPI_Datatype out_type, void *in, int in_count, MPI_Datatype in_type, int root,
                 MPI_Comm comm);
int MPI_Allgather(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                  MPI_Datatype in_type, MPI_Comm comm);
int MPI_Allgatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                   const int *in_counts, const int *in_offsets, MPI_Datatype in_type,
                   MPI_Comm comm);
int MPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                 MPI_Datatype in_type, MPI_Comm comm);
int MPI_Alltoallv(const void *out, const int *out_counts, const int *out_offsets,
                  MPI_Datatype out_type, void *in, const int *in_counts, const int *in_offsets,
                  MPI_Datatype in_type, MPI_Comm comm);

/* ---- Communicators and groups ---- */

int MPI_Comm_rank(MPI_Comm comm, int *rank);
int MPI_Comm_size(MPI_Comm comm, int *size);
int MPI_Comm_remote_size(MPI_Comm comm, int *size);
int MPI_Comm_test_inter(MPI_Comm comm, int *flag);
int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int *result);
int MPI_Comm_set_name(MPI_Comm comm, const char *name);
int MPI_Comm_get_name(MPI_Comm comm, char *name, int *length);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *made);
int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *made);
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made);
int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *made);
int MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm *made);
int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm *made);
int MPI_Comm_free(MPI_Comm *comm);
int MPI_Comm_group(MPI_Comm comm, MPI_Group *group);
int MPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group);
int MPI_Group_size(MPI_Group group, int *size);
int MPI_Group_rank(MPI_Group group, int *rank);
int MPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                              int *translated);
int MPI_Group_incl(MPI_Group group, int count, const int *ranks, MPI_Group *made);
int MPI_Group_excl(MPI_Group group, int count, const int *ranks, MPI_Group *made);
int MPI_Group_free(MPI_Group *group);

/* ---- Attributes ---- */

#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)
MPI_Comm_copy_attr_function MPI_COMM_DUP_FN;

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *on_copy,
                           MPI_Comm_delete_attr_function *on_delete, int *keyval,
                           void *extra_state);
int MPI_Comm_free_keyval(int *keyval);
int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value);
int MPI_Comm_get_attr(MPI_Comm comm, int keyval, void *value, int *flag);
int MPI_Comm_delete_attr(MPI_Comm comm, int keyval);

/* ---- Topologies ---- */

int MPI_Topo_test(MPI_Comm comm, int *kind);
int MPI_Dims_create(int nodes, int ndims, int *dims);
int MPI_Cart_create(MPI_Comm comm, int ndims, const int *dims, const int *periods, int reorder,
                    MPI_Comm *made);
int MPI_Cart_sub(MPI_Comm comm, const int *remain, MPI_Comm *made);
int MPI_Cartdim_get(MPI_Comm comm, int *ndims);
int MPI_Cart_get(MPI_Comm comm, int room, int *dims, int *periods, int *coords);
int MPI_Cart_coords(MPI_Comm comm, int rank, int room, int *coords);
int MPI_Cart_rank(MPI_Comm comm, const int *coords, int *rank);
int MPI_Cart_shift(MPI_Comm comm, int direction, int distance, int *source, int *dest);
int MPI_Graph_create(MPI_Comm comm, int nodes, const int *index, const int *edges, int reorder,
                     MPI_Comm *made);
int MPI_Graphdims_get(MPI_Comm comm, int *nodes, int *edges);
int MPI_Graph_get(MPI_Comm comm, int index_room, int edge_room, int *index, int *edges);
int MPI_Graph_neighbors_count(MPI_Comm comm, int rank, int *count);
int MPI_Graph_neighbors(MPI_Comm comm, int rank, int room, int *neighbors);
int MPI_Dist_graph_create(MPI_Comm comm, int count, const int *sources, const int *degrees,
                          const int *dests, const int *weights, MPI_Info info, int reorder,
                          MPI_Comm *made);
int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int indegree, const int *sources,
                                   const int *source_weights, int outdegree, const int *dests,
                                   const int *dest_weights, MPI_Info info, int reorder,
                                   MPI_Comm *made);
int MPI_Dist_graph_neighbors_count(MPI_Comm comm, int *indegree, int *outdegree, int *weighted);
int MPI_Dist_graph_neighbors(MPI_Comm comm, int source_room, int *sources, int *source_weights,
                             int dest_room, int *dests, int *dest_weights);

/* ---- Errors ---- */

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler);
int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler);
int MPI_Comm_call_errhandler(MPI_Comm comm, int code);
int MPI_Errhandler_free(MPI_Errhandler *errhandler);
int MPI_Error_class(int code, int *error_class);
int MPI_Error_string(int code, char *text, int *length);

/* ---- Fortran handles ---- */

MPI_Fint MPI_Comm_c2f(MPI_Comm comm);
MPI_Comm MPI_Comm_f2c(MPI_Fint comm);
MPI_Fint MPI_Request_c2f(MPI_Request request);
MPI_Request MPI_Request_f2c(MPI_Fint request);
MPI_Fint MPI_Errhandler_c2f(MPI_Errhandler errhandler);
MPI_Errhandler MPI_Errhandler_f2c(MPI_Fint errhandler);
MPI_Fint MPI_Type_c2f(MPI_Datatype type);
MPI_Datatype MPI_Type_f2c(MPI_Fint type);
MPI_Fint MPI_Group_c2f(MPI_Group group);
MPI_Group MPI_Group_f2c(MPI_Fint group);
MPI_Fint MPI_Op_c2f(MPI_Op op);
MPI_Op MPI_Op_f2c(MPI_Fint op);

#ifdef __cplusplus
}
#endif

#endif
