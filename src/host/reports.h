/* What ranks have to say when a job ends badly, folded so that the same words appear once. Reports
 * are packed in a Buffer, and two such buffers are merged by appending one to the other. */
#ifndef MPILUA_HOST_REPORTS_H
#define MPILUA_HOST_REPORTS_H

#include "base/buffer.h"

typedef struct {
  int rank;
  int awaited;         /* as in Counters */
  const char *summary; /* reports with the same summary form a group */
  const char *detail;
} Report;

typedef struct {
  const Report *reports; /* by rank */
  size_t count;
} ReportGroup;

typedef struct {
  Report *reports;
  ReportGroup *groups; /* by lowest rank */
  size_t count;
} ReportGroups;

void reports_add(Buffer *packed, Report report);
/* The result points into `packed`. */
ReportGroups reports_group(const Buffer *packed);
void reports_free(ReportGroups *groups);

/* Appends "rank 3" or "ranks 0-2,5". The reports must be in order of rank, which may repeat. */
void reports_name_ranks(Buffer *text, ReportGroup group);

#endif
