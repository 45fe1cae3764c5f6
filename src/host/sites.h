/* Numbers the call sites that this rank comes across, from 0. */
#ifndef MPILUA_HOST_SITES_H
#define MPILUA_HOST_SITES_H

#include <stddef.h>

#include "binding/site.h"

/* Zeroes the bytes after each text, as sites_number needs. */
void sites_fill(Site *site, const char *call, const char *place);

size_t sites_number(const Site *site);
/* Good until the next new site. */
const Site *sites_at(size_t number);

#endif
