/* Preloaded into mpiq, this makes the reading of any line table last for ever. */
#include <unistd.h>

int dwarf_srclines_b(void)
{
    for (;;)
        pause();
}
