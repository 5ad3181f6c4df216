/* Makes the file TRIPWIRE in any process that loads it. */
#include <fcntl.h>
#include <unistd.h>

#ifndef TRIPWIRE
#define TRIPWIRE "tripped"
#endif

__attribute__((constructor)) static void trip(void)
{
    close(creat(TRIPWIRE, 0600));
}
