// The peer of mpi/sendrecv: two ranks swap BYTES, and rank 0 prints the median seconds of a swap.
// usage: mpirun -n 2 mpi_exchange BYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { STEPS = 21, HUGE_PAGE = 2 << 20 };

// Large buffers get huge pages, as kalua's large arrays do: the kernel copies them much faster.
static char *allocate(size_t bytes) {
  if (bytes < HUGE_PAGE) return malloc(bytes);
  char *buffer = aligned_alloc(HUGE_PAGE, bytes);
  madvise(buffer, bytes, MADV_HUGEPAGE);
  return buffer;
}

static int compare(const void *a, const void *b) {
  const double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static double time_swap(const char *sent, char *received, int bytes, int other) {
  const double start = MPI_Wtime();
  MPI_Sendrecv(sent, bytes, MPI_BYTE, other, 0, received, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return MPI_Wtime() - start;
}

int main(int count, char **words) {
  int rank;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int bytes = atoi(words[1]), other = 1 - rank;
  char *sent = allocate(bytes), *received = allocate(bytes);
  memset(sent, rank + 1, bytes);
  time_swap(sent, received, bytes, other);
  if (received[0] != other + 1 || received[bytes - 1] != other + 1) MPI_Abort(MPI_COMM_WORLD, 1);

  double seconds[STEPS];
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < STEPS; i++) seconds[i] = time_swap(sent, received, bytes, other);
  qsort(seconds, STEPS, sizeof *seconds, compare);
  if (rank == 0) printf("%.9f\n", seconds[STEPS / 2]);
  free(sent);
  free(received);
  return MPI_Finalize();
}
