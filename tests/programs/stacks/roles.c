/* ranks: 1
 * Threads of the program that could pass for a runtime's. Each prints what it is, and its id.
 * With -DLIBRARY this is a library of the program. The arguments are copies of it, to be opened.
 * Without any, it only loads OpenBLAS, which starts its workers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void announce(const char *what)
{
    printf("thread %s %ld\n", what, syscall(SYS_gettid));
    fflush(stdout);
}

#ifdef LIBRARY

void *run_model(void *name)
{
    announce(name);
    for (;;)
        pause();
}

#else

static void (*factor)(const char *, int *, double *, int *, int *);
static double *matrix;
static int size = 6000, info, index_of_request;
static MPI_Request request;

static void *start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, argument);
    return (void *)thread;
}

/* Some MPIs leave no frame for MPI_Waitany, and at -O2 neither does this. */
static int jump_into_mpi(void *unused)
{
    announce("in-mpi");
    return MPI_Waitany(1, &request, &index_of_request, MPI_STATUS_IGNORE);
}

static void *join(void *thread)
{
    announce("joins");
    return (void *)(long)pthread_join((pthread_t)thread, NULL);
}

static void *join_with_limit(void *thread)
{
    struct timespec limit = {time(NULL) + 3600, 0};
    announce("joins-with-limit");
    pthread_timedjoin_np((pthread_t)thread, NULL, &limit);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, data;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    factor = dlsym(dlopen("libopenblas.so.0", RTLD_NOW), "dpotrf_");
    announce("main");
    while (argc == 1)
        pause();
    MPI_Irecv(&data, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &request);
    start(join, start((void *(*)(void *))(void *)jump_into_mpi, NULL));
    for (int i = 1; i < argc; i++) {
        void *model = start(dlsym(dlopen(argv[i], RTLD_NOW), "run_model"), "in-library");
        if (i == 1)
            start(join_with_limit, model);
    }
    matrix = calloc((size_t)size * size, sizeof *matrix);
    for (size_t i = 0; i < (size_t)size; i++)
        matrix[i * size + i] = 2;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        {
            announce("in-lapack");
            factor("L", &size, matrix, &size, &info);
        }
        for (;;)
            pause();
    }
}

#endif
