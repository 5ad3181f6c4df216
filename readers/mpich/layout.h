#ifndef MPIQ_READERS_MPICH_LAYOUT_H
#define MPIQ_READERS_MPICH_LAYOUT_H

struct mpich_layout {
    int series; /* 40 for MPICH 4.0, 50 for 5.0 */
};

#endif
