/* A graph of conditions, each of which holds when all, or any, of its inputs do. */
#ifndef MPIQ_DIAGNOSIS_GRAPH_H
#define MPIQ_DIAGNOSIS_GRAPH_H

#include "support/memory.h"

#include <stdbool.h>

enum node_kind { ANY_OF, ALL_OF };

struct graph_edge {
    int node, input;
};

/* Zero it to begin. */
struct graph {
    VECTOR_OF(unsigned char) kinds;
    VECTOR_OF(struct graph_edge) edges;
};

void graph_deinit(struct graph *graph);
/* Without inputs, ALL_OF always holds and ANY_OF never does. */
int graph_add(struct graph *graph, enum node_kind kind);
void graph_link(struct graph *graph, int node, int input);
int graph_pair(struct graph *graph, enum node_kind kind, int first, int second);

/* Which nodes come to hold if the given ones do: node n, below 32, is given if bit n is set. Nodes
 * that only support one another do not hold. The caller frees the array. */
bool *graph_solve(const struct graph *graph, unsigned given);

/* The nodes next to node n are targets[starts[n]] up to targets[starts[n + 1]]. */
struct adjacency {
    size_t *starts;
    int *targets;
};

enum direction { TO_INPUTS, FROM_INPUTS };

struct adjacency graph_adjacency(const struct graph *graph, enum direction direction);
void adjacency_deinit(struct adjacency *adjacency);

/* For each node, the number of its strongly connected component. The caller frees the array. */
int *graph_components(const struct adjacency *adjacency, size_t count);

#endif
