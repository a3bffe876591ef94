// This process's part in an MPI job, from joining it to leaving it. A failed MPI call ends the job.
#pragma once

#include "support/error.h"

#include <mpi.h>

typedef struct {
  int rank, size;
  MPI_Comm world; // kalua's own, so that its messages never meet a user's; unset for one rank
} ka_job;

// The job, joined on first use. Without a launcher it is this process alone, and MPI is not
// started. At exit, a failure status ends every rank, and success waits for the others.
const ka_job *ka_job_join(void);

// Prints the message and ends every rank.
_Noreturn void ka_job_abort(const char *format, ...) KA_PRINTF(1);

// As realloc. Other ranks count on this one, so a failure ends the job.
void *ka_job_allocate(void *old, size_t bytes);
