/* The part of MPI that kjudge provides on one rank, where Open MPI is not installed. Handles,
 * constants and MPI_Status are those of Open MPI 3 to 5, so what is compiled against this file also
 * runs on any number of ranks under Open MPI itself. Plain C. */
#ifndef KJUDGE_ONE_RANK_MPI_H
#define KJUDGE_ONE_RANK_MPI_H

/* NOLINTBEGIN: C has none of the spellings that the C++ checks ask for. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ompi_communicator_t* MPI_Comm;
typedef struct ompi_datatype_t* MPI_Datatype;
typedef struct ompi_op_t* MPI_Op;
typedef struct ompi_request_t* MPI_Request;
typedef struct ompi_info_t* MPI_Info;
typedef struct ompi_win_t* MPI_Win;
typedef struct ompi_errhandler_t* MPI_Errhandler;
typedef int MPI_Fint;
typedef ptrdiff_t MPI_Aint;

typedef struct {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
  int cancelled;
  size_t bytes;
} MPI_Status;

extern struct ompi_communicator_t ompi_mpi_comm_world, ompi_mpi_comm_self, ompi_mpi_comm_null;
extern struct ompi_datatype_t ompi_mpi_datatype_null, ompi_mpi_byte, ompi_mpi_char, ompi_mpi_int,
    ompi_mpi_unsigned, ompi_mpi_long, ompi_mpi_unsigned_long, ompi_mpi_long_long_int,
    ompi_mpi_int64_t, ompi_mpi_float, ompi_mpi_double, ompi_mpi_c_float_complex,
    ompi_mpi_c_double_complex;
extern struct ompi_op_t ompi_mpi_op_sum, ompi_mpi_op_prod, ompi_mpi_op_min, ompi_mpi_op_max,
    ompi_mpi_op_land, ompi_mpi_op_lor;
extern struct ompi_request_t ompi_request_null;
extern struct ompi_info_t ompi_mpi_info_null;
extern struct ompi_errhandler_t ompi_mpi_errors_return;

#define MPI_COMM_WORLD (&ompi_mpi_comm_world)
#define MPI_COMM_SELF (&ompi_mpi_comm_self)
#define MPI_COMM_NULL (&ompi_mpi_comm_null)
#define MPI_DATATYPE_NULL (&ompi_mpi_datatype_null)
#define MPI_BYTE (&ompi_mpi_byte)
#define MPI_CHAR (&ompi_mpi_char)
#define MPI_INT (&ompi_mpi_int)
#define MPI_UNSIGNED (&ompi_mpi_unsigned)
#define MPI_LONG (&ompi_mpi_long)
#define MPI_UNSIGNED_LONG (&ompi_mpi_unsigned_long)
#define MPI_LONG_LONG (&ompi_mpi_long_long_int)
#define MPI_INT64_T (&ompi_mpi_int64_t)
#define MPI_FLOAT (&ompi_mpi_float)
#define MPI_DOUBLE (&ompi_mpi_double)
#define MPI_C_FLOAT_COMPLEX (&ompi_mpi_c_float_complex)
#define MPI_C_DOUBLE_COMPLEX (&ompi_mpi_c_double_complex)
#define MPI_SUM (&ompi_mpi_op_sum)
#define MPI_PROD (&ompi_mpi_op_prod)
#define MPI_MIN (&ompi_mpi_op_min)
#define MPI_MAX (&ompi_mpi_op_max)
#define MPI_LAND (&ompi_mpi_op_land)
#define MPI_LOR (&ompi_mpi_op_lor)
#define MPI_REQUEST_NULL (&ompi_request_null)
#define MPI_INFO_NULL (&ompi_mpi_info_null)
#define MPI_ERRORS_RETURN (&ompi_mpi_errors_return)

#define MPI_SUCCESS 0
#define MPI_ANY_SOURCE (-1)
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-2)
#define MPI_UNDEFINED (-32766)
#define MPI_COMM_TYPE_SHARED 0
#define MPI_MAX_ERROR_STRING 256
#define MPI_IN_PLACE ((void*)1)
#define MPI_STATUS_IGNORE ((MPI_Status*)0)
#define MPI_STATUSES_IGNORE ((MPI_Status*)0)

int MPI_Init(int* argc, char*** argv);
int MPI_Initialized(int* flag);
int MPI_Finalize(void);
int MPI_Finalized(int* flag);
int MPI_Abort(MPI_Comm comm, int code);
int MPI_Error_string(int code, char* text, int* length);
double MPI_Wtime(void);
int MPI_Type_size(MPI_Datatype type, int* size);

MPI_Comm MPI_Comm_f2c(MPI_Fint comm);
int MPI_Comm_rank(MPI_Comm comm, int* rank);
int MPI_Comm_size(MPI_Comm comm, int* size);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made);
int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* made);
int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made);
int MPI_Comm_free(MPI_Comm* comm);

int MPI_Win_allocate_shared(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void* base,
                            MPI_Win* made);
int MPI_Win_shared_query(MPI_Win window, int rank, MPI_Aint* bytes, int* unit, void* base);
int MPI_Win_fence(int promises, MPI_Win window);
int MPI_Win_free(MPI_Win* window);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler);

int MPI_Send(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm);
int MPI_Recv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status* status);
int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request);
int MPI_Issend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request);
int MPI_Irecv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request);
int MPI_Sendrecv(const void* from, int count, MPI_Datatype type, int target, int tag, void* to,
                 int to_count, MPI_Datatype to_type, int source, int to_tag, MPI_Comm comm,
                 MPI_Status* status);
int MPI_Wait(MPI_Request* request, MPI_Status* status);
int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses);
int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count);

int MPI_Barrier(MPI_Comm comm);
int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Reduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm);
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm);
int MPI_Gather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
               MPI_Datatype to_type, int root, MPI_Comm comm);
int MPI_Scatter(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                MPI_Datatype to_type, int root, MPI_Comm comm);
int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                  MPI_Datatype to_type, MPI_Comm comm);
int MPI_Iallgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                   MPI_Datatype to_type, MPI_Comm comm, MPI_Request* request);
int MPI_Allgatherv(const void* from, int count, MPI_Datatype type, void* to, const int* to_counts,
                   const int* to_starts, MPI_Datatype to_type, MPI_Comm comm);
int MPI_Alltoall(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                 MPI_Datatype to_type, MPI_Comm comm);
int MPI_Alltoallv(const void* from, const int* counts, const int* starts, MPI_Datatype type,
                  void* to, const int* to_counts, const int* to_starts, MPI_Datatype to_type,
                  MPI_Comm comm);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
