#include "report/stack_tree.h"

#include "report/phrases.h"
#include "support/text.h"
#include "support/text_pool.h"

#include <stdlib.h>

/* Without --all: how many different stacks are shown, and how many branches of one frame. */
enum { STACKS_SHOWN = 32, BRANCHES_SHOWN = 16 };

struct node {
    struct node *parent;
    const char *text; /* interned; empty where a stack ends */
    struct rank_set ranks;
    int last_rank;
    size_t threads;
    size_t stacks;                     /* the different ones that pass through here */
    VECTOR_OF(struct node *) children; /* by their first rank */
};

struct node_key {
    const struct node *parent;
    const char *text;
};

/* Where one thread's stack ends. The nodes learn of it once the ranks can be taken in order. */
struct stack_end {
    struct node *node;
    int rank;
    uint32_t number; /* in the order of adding */
};

struct stack_tree {
    struct node root;
    struct text_pool texts;
    HASH_TABLE_OF(struct node_key, struct node *) nodes; /* all but the root */
    VECTOR_OF(struct stack_end) ends;
    struct node *current;
    int rank;
};

struct printer {
    FILE *out;
    const struct report_options *options;
    bool left_out;
};

/* A child, and how many of its stacks to show. */
struct branch {
    const struct node *node;
    size_t position;
    size_t stacks;
};

struct stack_tree *stack_tree_create(void)
{
    return xcalloc(1, sizeof(struct stack_tree));
}

void stack_tree_destroy(struct stack_tree *tree)
{
    FOR_EACH_ITEM (entry, tree->nodes) {
        rank_set_deinit(&entry->value->ranks);
        free(entry->value->children.items);
        free(entry->value);
    }
    hash_deinit(&tree->nodes);
    text_pool_deinit(&tree->texts);
    free(tree->root.children.items);
    free(tree->ends.items);
    free(tree);
}

void stack_tree_begin(struct stack_tree *tree, int rank)
{
    tree->current = &tree->root;
    tree->rank = rank;
}

void stack_tree_add(struct stack_tree *tree, const char *text)
{
    struct node_key key = {tree->current, text_intern(&tree->texts, text)};
    struct node **child = hash_insert(&tree->nodes, NULL, key);
    if (!*child) {
        *child = xcalloc(1, sizeof **child);
        **child = (struct node){.parent = tree->current, .text = key.text, .last_rank = -1};
    }
    tree->current = *child;
}

void stack_tree_end(struct stack_tree *tree)
{
    stack_tree_add(tree, "");
    struct stack_end end = {tree->current, tree->rank, (uint32_t)tree->ends.count};
    *vector_append(&tree->ends) = end;
}

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_rank(const void *left, const void *right)
{
    const struct stack_end *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : compare_sizes(a->number, b->number);
}

static void count_stacks(struct stack_tree *tree)
{
    if (tree->ends.count)
        qsort(tree->ends.items, tree->ends.count, sizeof *tree->ends.items, by_rank);
    FOR_EACH_ITEM (end, tree->ends) {
        bool is_new = !end->node->threads;
        tree->root.stacks += is_new;
        for (struct node *node = end->node; node->parent; node = node->parent) {
            if (!node->threads++)
                *vector_append(&node->parent->children) = node;
            if (node->last_rank < end->rank)
                rank_set_append(&node->ranks, node->last_rank = end->rank);
            node->stacks += is_new;
        }
    }
}

static int by_position(const void *left, const void *right)
{
    return compare_sizes(((const struct branch *)left)->position,
                         ((const struct branch *)right)->position);
}

static int by_threads(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    int order = compare_sizes(a->node->threads, b->node->threads);
    return order ? order : by_position(a, b);
}

static int by_stacks(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    int order = compare_sizes(a->node->stacks, b->node->stacks);
    return order ? order : by_position(a, b);
}

/* Keeps the most common branch and the rarest ones, where the odd rank out is, and divides the
 * stacks that may be shown among them. Gives how many are kept. */
static size_t choose_branches(struct branch *branches, size_t count, size_t budget)
{
    size_t kept = budget < BRANCHES_SHOWN ? budget : BRANCHES_SHOWN;
    if (kept < count) {
        qsort(branches, count, sizeof *branches, by_threads);
        branches[kept - 1] = branches[count - 1];
        count = kept;
    }
    qsort(branches, count, sizeof *branches, by_stacks);
    for (size_t i = 0; i < count; i++) {
        size_t even = budget / (count - i);
        branches[i].stacks = branches[i].node->stacks < even ? branches[i].node->stacks : even;
        budget -= branches[i].stacks;
    }
    qsort(branches, count, sizeof *branches, by_position);
    return count;
}

static void print_heading(const struct printer *printer, const struct node *node)
{
    char *ranks = ranks_phrase(&node->ranks, printer->options->all);
    fprintf(printer->out, printer->options->colour ? "\033[1m%s\033[0m" : "%s", ranks);
    if (node->threads > (size_t)node->ranks.count)
        fprintf(printer->out, ", %zu threads", node->threads);
    fputc('\n', printer->out);
    free(ranks);
}

/* Prints the frames down to the next fork, and gives the last of them. */
static const struct node *print_frames(FILE *out, const struct node *node, const char *margin)
{
    for (;; node = node->children.items[0]) {
        size_t repeats = 1;
        for (; node->children.count == 1 && node->text == node->children.items[0]->text;
             node = node->children.items[0])
            repeats++;
        fputs(margin, out);
        text_print(out, *node->text ? node->text : "(no deeper)");
        if (repeats > 1)
            fprintf(out, " (%zu frames)", repeats);
        fputc('\n', out);
        if (node->children.count != 1 || !*node->children.items[0]->text)
            return node;
    }
}

static void print_branches(struct printer *printer, const struct node *parent, const char *margin,
                           size_t budget)
{
    size_t count = parent->children.count, shown = count, hidden = parent->stacks;
    struct branch *branches = xcalloc(count + 1, sizeof *branches);
    for (size_t i = 0; i < count; i++)
        branches[i] =
            (struct branch){parent->children.items[i], i, parent->children.items[i]->stacks};
    if (budget < parent->stacks)
        shown = budget > 1 ? choose_branches(branches, count, budget) : 0;

    for (size_t i = 0; i < shown; i++) {
        bool is_last = i + 1 == count;
        if (parent->parent)
            fprintf(printer->out, "%s%s ", margin, is_last ? "`-" : "+-");
        else
            fputc('\n', printer->out);
        print_heading(printer, branches[i].node);
        char *inner = xasprintf("%s%s", margin, !parent->parent ? "  " : is_last ? "   " : "|  ");
        const struct node *fork = print_frames(printer->out, branches[i].node, inner);
        if (fork->children.count > 1)
            print_branches(printer, fork, inner, branches[i].stacks);
        free(inner);
        hidden -= branches[i].node->stacks;
    }
    if (hidden)
        fprintf(printer->out, "%s%s... %zu %s stack%s\n", margin, parent->parent ? "`- " : "\n",
                hidden, shown ? "more" : "different", hidden == 1 ? "" : "s");
    printer->left_out |= hidden > 0;
    free(branches);
}

bool stack_tree_print(struct stack_tree *tree, FILE *out, const struct report_options *options)
{
    count_stacks(tree);
    struct printer printer = {out, options, false};
    print_branches(&printer, &tree->root, "", options->all ? SIZE_MAX : STACKS_SHOWN);
    return printer.left_out;
}
