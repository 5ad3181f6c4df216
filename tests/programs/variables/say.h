/* A program tells the test what each expression holds, in a line of "RANK|CLAIM|EXPRESSION|VALUE".
 * The claim is "kept" if the compiler must keep the value, and "maybe" if it may optimise it out.
 * The value of an array or a structure is that of its parts, between blanks. */
#include <stdio.h>

#define SAY(claim, expression, format, ...)                                                        \
    printf("%d|" claim "|%s|" format "\n", rank, expression, __VA_ARGS__)
#define KEPT(format, expression) SAY("kept", #expression, format, expression)
#define MAYBE(format, expression) SAY("maybe", #expression, format, expression)

#define READY() (puts("ready"), fflush(stdout))
