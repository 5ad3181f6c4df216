/* A process with known symbols and types. It prints the compiler's own answers, then waits. */
#include "first.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

typedef struct record_tag {
    char flag;
    double value;
    union {
        int number;
        struct {
            short low, high;
        };
    };
    const char *name;
} record_t;

typedef const volatile record_t alias_of_record_t;
typedef record_t record_table_t[3][2];
typedef struct opaque_record opaque_record_t; /* complete only in the library */
typedef opaque_record_t *record_handle_t;

struct only_a_tag {
    char bytes[300];
    int last;
};

/* One name, two types. */
struct both_names {
    char bytes[5];
};
typedef struct {
    char bytes[7];
} both_names;

alias_of_record_t record;
record_table_t table;
record_handle_t handle;
struct only_a_tag tagged;
struct both_names by_tag;
both_names by_typedef;
int changed_variable = 1;
static volatile int local_variable = 5;

extern int copied_variable;
void library_wait(void);

#define SIZE(type, name) printf("\"type=%s\": %zu, ", name, sizeof(type))
#define OFFSET(type, name, member)                                                                 \
    printf("\"type=%s.%s\": %zu, ", name, #member, offsetof(type, member))

__attribute__((noinline)) void print_answers(void)
{ /* the line of print_answers */
    printf("{");
    SIZE(record_t, "record_t");
    SIZE(record_t, "record_tag");
    SIZE(record_t, "alias_of_record_t");
    SIZE(record_table_t, "record_table_t");
    SIZE(record_handle_t, "record_handle_t");
    SIZE(both_names, "both_names");
    OFFSET(record_t, "record_t", value);
    OFFSET(record_t, "record_t", number);
    OFFSET(record_t, "alias_of_record_t", high);
    OFFSET(record_t, "record_tag", name);
    OFFSET(struct only_a_tag, "only_a_tag", last);
    printf("\"type=opaque_record_t\": %zu, ", 2 * sizeof(long));
    printf("\"type=record_t.absent\": -1, \"type=absent_type_t\": null, ");
    printf("\"address=copied_variable\": %zu, ", (size_t)&copied_variable);
    printf("\"read=copied_variable\": %d, ", copied_variable);
    printf("\"read=changed_variable\": %d, ", changed_variable);
    printf("\"read=local_variable\": %d, ", local_variable);
    printf("\"read=library_text\": \"first\", \"read=absent_variable\": null}\n");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    copied_variable = 0x01020304;
    changed_variable = in_header(local_variable);
#ifdef OPENS_LATE
    if (argc < 2 || !dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))
        return 1;
#endif
    print_answers();
    library_wait(); /* the line of main */
    return local_variable;
}
