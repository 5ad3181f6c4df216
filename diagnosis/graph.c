#include "diagnosis/graph.h"

#include <stdlib.h>

void graph_deinit(struct graph *graph)
{
    free(graph->kinds.items);
    free(graph->edges.items);
    *graph = (struct graph){0};
}

int graph_add(struct graph *graph, enum node_kind kind)
{
    *vector_append(&graph->kinds) = kind;
    return (int)graph->kinds.count - 1;
}

void graph_link(struct graph *graph, int node, int input)
{
    *vector_append(&graph->edges) = (struct graph_edge){node, input};
}

int graph_pair(struct graph *graph, enum node_kind kind, int first, int second)
{
    int node = graph_add(graph, kind);
    graph_link(graph, node, first);
    graph_link(graph, node, second);
    return node;
}

struct adjacency graph_adjacency(const struct graph *graph, enum direction direction)
{
    size_t *starts = xcalloc(graph->kinds.count + 1, sizeof *starts);
    int *targets = xcalloc(graph->edges.count, sizeof *targets);
    const struct graph_edge *edges = graph->edges.items;
    bool forward = direction == TO_INPUTS;
    for (size_t i = 0; i < graph->edges.count; i++)
        starts[forward ? edges[i].node : edges[i].input]++;
    for (size_t node = 0; node < graph->kinds.count; node++)
        starts[node + 1] += starts[node];
    for (size_t i = graph->edges.count; i-- > 0;) {
        size_t place = --starts[forward ? edges[i].node : edges[i].input];
        targets[place] = forward ? edges[i].input : edges[i].node;
    }
    return (struct adjacency){starts, targets};
}

void adjacency_deinit(struct adjacency *adjacency)
{
    free(adjacency->starts);
    free(adjacency->targets);
}

bool *graph_solve(const struct graph *graph, unsigned given)
{
    size_t count = graph->kinds.count, queued = 0;
    bool *holds = xcalloc(count, sizeof *holds);
    int *missing = xcalloc(count, sizeof *missing), *queue = xcalloc(count, sizeof *queue);
    for (size_t i = 0; i < graph->edges.count; i++)
        missing[graph->edges.items[i].node]++;
    for (int node = 0; node < (int)count; node++) {
        if (graph->kinds.items[node] == ANY_OF)
            missing[node] = 1;
        if ((node < 32 && given >> node & 1) || missing[node] == 0) {
            holds[node] = true;
            queue[queued++] = node;
        }
    }
    struct adjacency users = graph_adjacency(graph, FROM_INPUTS);
    for (size_t next = 0; next < queued; next++) {
        for (size_t i = users.starts[queue[next]]; i < users.starts[queue[next] + 1]; i++) {
            int user = users.targets[i];
            if (!holds[user] && --missing[user] == 0) {
                holds[user] = true;
                queue[queued++] = user;
            }
        }
    }
    adjacency_deinit(&users);
    free(missing);
    free(queue);
    return holds;
}

/* Tarjan's algorithm, with the path kept in `parent` in place of recursion. */
int *graph_components(const struct adjacency *adjacency, size_t count)
{
    struct visit {
        int order, lowest, parent; /* order counts from 1 */
        size_t next_edge;
    } *visits = xcalloc(count, sizeof *visits);
    int *component = xcalloc(count, sizeof *component), *open = xcalloc(count, sizeof *open);
    int visited = 0, open_count = 0;
    for (int root = 0; root < (int)count; root++) {
        for (int node = visits[root].order ? -1 : root, parent = -1; node >= 0;) {
            struct visit *visit = &visits[node];
            if (!visit->order) {
                visited++;
                *visit = (struct visit){visited, visited, parent, adjacency->starts[node]};
                open[open_count++] = node;
                component[node] = -1;
            }
            if (visit->next_edge == adjacency->starts[node + 1]) {
                while (visit->lowest == visit->order && component[node] < 0)
                    component[open[--open_count]] = node;
                node = visit->parent;
                continue;
            }
            int target = adjacency->targets[visit->next_edge];
            if (!visits[target].order) {
                parent = node;
                node = target;
                continue;
            }
            visit->next_edge++;
            if (component[target] < 0 && visits[target].lowest < visit->lowest)
                visit->lowest = visits[target].lowest;
        }
    }
    free(visits);
    free(open);
    return component;
}
