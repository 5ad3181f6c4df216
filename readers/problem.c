#include "readers/problem.h"

const char *problem_text(int code)
{
    switch (code) {
    case mqs_ok:
        return "no error";
    case mqs_no_information:
        return "the plugin cannot tell";
    case mqs_end_of_list:
        return "end of list";
#define X(name, text)                                                                              \
    case name:                                                                                     \
        return text;
        PROBLEMS(X)
#undef X
    default:
        return "unknown error code";
    }
}
