#include "mpi/job.h"
#include "mpi/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static ka_job job;

static _Noreturn void end_every_rank(int status) {
  fflush(NULL);
  if (job.size > 1) MPI_Abort(MPI_COMM_WORLD, status);
  _exit(status);
}

void ka_job_abort(const char *format, ...) {
  char message[sizeof(ka_error)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fflush(stdout);
  fprintf(stderr, "kalua: rank %d ends the job: %s\n", job.rank, message);
  end_every_rank(EXIT_FAILURE);
}

void *ka_job_allocate(void *old, size_t bytes) {
  void *memory = realloc(old, bytes);
  if (!memory) ka_job_abort("out of memory for %zu bytes of messages", bytes);
  return memory;
}

static void leave(int status, void *unused) {
  (void)unused;
  fflush(NULL);
  if (job.size > 1) {
    if (status != EXIT_SUCCESS) end_every_rank(status);
    ka_message_close(&job);
  }
  MPI_Finalize();
}

// Launchers speak to their processes through one of these two interfaces, or are Open MPI's own.
static bool has_launcher(void) {
  return getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("OMPI_COMM_WORLD_RANK");
}

// hwloc's plugins would load the system's libstdc++, after which an OpenCL driver that brings a
// newer one, as Intel's does, fails to load. MPI does not need them. A user's own value stands.
static void start_mpi(void) {
  static const char plugins[] = "HWLOC_PLUGINS_PATH";
  const bool lent = !getenv(plugins) && setenv(plugins, "/dev/null", 0) == 0;
  int threading;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  if (lent) unsetenv(plugins);
}

const ka_job *ka_job_join(void) {
  if (job.size) return &job;
  job.size = 1;
  if (!has_launcher()) return &job;
  start_mpi();
  MPI_Comm_dup(MPI_COMM_WORLD, &job.world);
  MPI_Comm_rank(job.world, &job.rank);
  MPI_Comm_size(job.world, &job.size);
  on_exit(leave, NULL);
  return &job;
}
