#include "mpi/cores.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static cpu_set_t given; // by the launcher

static void confine_threads(const cpu_set_t *cpus) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return;
  for (struct dirent *entry; (entry = readdir(threads));)
    if (entry->d_name[0] != '.')
      sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof *cpus, cpus);
  closedir(threads);
}

// How many of this machine's ranks were given the same CPUs, and this one's place among them.
static int count_sharers(const ka_job *job, int *place) {
  MPI_Comm machine;
  int own, ranks, sharers = 0;
  MPI_Comm_split_type(job->world, MPI_COMM_TYPE_SHARED, job->rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &own);
  MPI_Comm_size(machine, &ranks);
  cpu_set_t *sets = ka_job_allocate(NULL, ranks * sizeof *sets);
  MPI_Allgather(&given, sizeof given, MPI_BYTE, sets, sizeof given, MPI_BYTE, machine);
  for (int rank = 0; rank < ranks; rank++) {
    if (rank == own) *place = sharers;
    sharers += CPU_EQUAL(&sets[rank], &given);
  }
  free(sets);
  MPI_Comm_free(&machine);
  return sharers;
}

// The number that a file of the CPU's topology starts with, or 0.
static long read_topology(int cpu, const char *name) {
  char path[128], text[32] = "";
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  long number = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
  fclose(file);
  return number;
}

static int compare_keys(const void *a, const void *b) {
  const long left = *(const long *)a, right = *(const long *)b;
  return (left > right) - (left < right);
}

// The given CPUs by socket, then core, so that a run of them shares its caches with no other run.
static int list_cpus(long cpus[CPU_SETSIZE]) {
  int count = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &given)) continue;
    const long socket = labs(read_topology(cpu, "physical_package_id"));
    const long core = read_topology(cpu, "thread_siblings_list");
    cpus[count++] = (socket * CPU_SETSIZE + core) * CPU_SETSIZE + cpu;
  }
  qsort(cpus, (size_t)count, sizeof *cpus, compare_keys);
  for (int i = 0; i < count; i++) cpus[i] %= CPU_SETSIZE;
  return count;
}

bool ka_cores_take_share(const ka_job *job) {
  if (sched_getaffinity(0, sizeof given, &given) != 0) CPU_ZERO(&given);
  int place = 0;
  const int sharers = count_sharers(job, &place);
  if (sharers <= 1 || CPU_COUNT(&given) == 0) return false;

  long cpus[CPU_SETSIZE];
  const int count = list_cpus(cpus);
  cpu_set_t share;
  CPU_ZERO(&share);
  int next = place * count / sharers;
  do CPU_SET(cpus[next], &share);
  while (++next < (place + 1) * count / sharers);
  confine_threads(&share);
  return count < sharers;
}

void ka_cores_give_back(void) {
  confine_threads(&given);
}
