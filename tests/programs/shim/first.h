/* The program's first code is in a header, so that DWARF 5's files 0 and 1 differ. */
__attribute__((noinline)) int in_header(int five)
{ /* the line of in_header */
    return five + 37;
}
