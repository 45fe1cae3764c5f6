/* scan and exscan of an array: the rounds of scan.h, slab by slab, after the opening. */
#ifndef MPILUA_CORE_COLL_ARRAY_SCAN_H
#define MPILUA_CORE_COLL_ARRAY_SCAN_H

#include "core/coll/array.h"

/* As in resume.h. */
bool array_scan_run(ArrayReduction *reduction);

#endif
