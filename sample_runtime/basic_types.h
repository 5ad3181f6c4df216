/* The predefined datatypes: each one's name, its C type and, for op.c, the rules that reduce it. */
#ifndef MPIQ_SAMPLE_BASIC_TYPES_H
#define MPIQ_SAMPLE_BASIC_TYPES_H

/* clang-format off */
#define SCALARS(X) \
    X(CHAR, char, INTEGER)                      X(SIGNED_CHAR, signed char, INTEGER) \
    X(UNSIGNED_CHAR, unsigned char, INTEGER)    X(BYTE, unsigned char, BITWISE) \
    X(SHORT, short, INTEGER)                    X(UNSIGNED_SHORT, unsigned short, INTEGER) \
    X(INT, int, INTEGER)                        X(UNSIGNED, unsigned, INTEGER) \
    X(LONG, long, INTEGER)                      X(UNSIGNED_LONG, unsigned long, INTEGER) \
    X(LONG_LONG_INT, long long, INTEGER)        X(UNSIGNED_LONG_LONG, unsigned long long, INTEGER) \
    X(INT8_T, int8_t, INTEGER)                  X(UINT8_T, uint8_t, INTEGER) \
    X(INT16_T, int16_t, INTEGER)                X(UINT16_T, uint16_t, INTEGER) \
    X(INT32_T, int32_t, INTEGER)                X(UINT32_T, uint32_t, INTEGER) \
    X(INT64_T, int64_t, INTEGER)                X(UINT64_T, uint64_t, INTEGER) \
    X(C_BOOL, _Bool, LOGICAL)                   X(WCHAR, wchar_t, INTEGER) \
    X(AINT, MPI_Aint, INTEGER)                  X(FLOAT, float, ARITHMETIC) \
    X(DOUBLE, double, ARITHMETIC)               X(LONG_DOUBLE, long double, ARITHMETIC)
#define PAIRS(X) X(2INT, int) X(LONG_INT, long) X(FLOAT_INT, float) X(DOUBLE_INT, double)

#define DEFINE_PAIR(name, type) struct pair_##name { type value; int index; };
PAIRS(DEFINE_PAIR)
/* clang-format on */

#endif
