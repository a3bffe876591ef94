#include "mpi/message.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
  MPI_Request *list;
  int count, capacity;
} requests;

static MPI_Request *new_request(void) {
  if (requests.count == requests.capacity) {
    requests.capacity = 2 * requests.capacity + 16;
    requests.list = ka_job_allocate(requests.list, requests.capacity * sizeof(MPI_Request));
  }
  return &requests.list[requests.count++];
}

void ka_message_send(const ka_job *job, int to, ka_channel channel, const void *data, int bytes) {
  MPI_Isend(data, bytes, MPI_BYTE, to, (int)channel, job->world, new_request());
}

void ka_message_receive(const ka_job *job, int from, ka_channel channel, void *data, int bytes) {
  MPI_Irecv(data, bytes, MPI_BYTE, from, (int)channel, job->world, new_request());
}

void ka_message_wait(void) {
  MPI_Waitall(requests.count, requests.list, MPI_STATUSES_IGNORE);
  requests.count = 0;
}

// A rank's last note to each other one is empty. It stays unreceived until the job closes, and so
// answers any number of reads.
void ka_message_read_note(const ka_job *job, int from, ka_note_reader *read, void *context) {
  MPI_Status status;
  int length;
  MPI_Probe(from, KA_NOTES, job->world, &status);
  MPI_Get_count(&status, MPI_BYTE, &length);
  char *text = ka_job_allocate(NULL, (size_t)length + 1);
  if (length > 0) MPI_Recv(text, length, MPI_BYTE, from, KA_NOTES, job->world, MPI_STATUS_IGNORE);
  read(context, text, length);
  free(text);
}

// Most notes fit a slot, and are shared in one step. A longer one is then broadcast by its rank.
typedef struct {
  int length;
  char text[124];
} slot;

// Ranks that have ended must not block here, and MPI matches only like with like.
static void begin_sharing(const ka_job *job, slot *slots, MPI_Request *request) {
  MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, slots, sizeof *slots, MPI_BYTE, job->world,
                 request);
}

static int count_ended(const ka_job *job, const slot *slots) {
  int ended = 0;
  for (int rank = 0; rank < job->size; rank++) ended += slots[rank].length == 0;
  return ended;
}

static void read_long_note(const ka_job *job, int rank, const char *own, int length,
                           ka_note_reader *read, void *context) {
  char *text = ka_job_allocate(NULL, (size_t)length);
  if (rank == job->rank) memcpy(text, own, (size_t)length);
  MPI_Bcast(text, length, MPI_BYTE, rank, job->world);
  read(context, text, length);
  free(text);
}

void ka_message_share_notes(const ka_job *job, const char *text, int length, ka_note_reader *read,
                            void *context) {
  const int room = sizeof((slot){0}.text);
  slot *slots = ka_job_allocate(NULL, job->size * sizeof *slots);
  slots[job->rank] = (slot){.length = length};
  if (length <= room) memcpy(slots[job->rank].text, text, (size_t)length);
  begin_sharing(job, slots, new_request());
  ka_message_wait();

  const bool complete = count_ended(job, slots) == 0;
  for (int rank = 0; rank < job->size; rank++) {
    if (slots[rank].length <= room)
      read(context, slots[rank].text, slots[rank].length);
    else if (complete)
      read_long_note(job, rank, text, slots[rank].length, read, context);
    else
      read(context, "?", 1); // not worth having: the reader is about to learn that a rank has ended
  }
  free(slots);
}

// Receives the other ranks' last notes as they come, and returns how many there were.
static int take_last_notes(const ka_job *job) {
  for (int taken = 0;; taken++) {
    MPI_Status status;
    int arrived, length;
    MPI_Iprobe(MPI_ANY_SOURCE, KA_NOTES, job->world, &arrived, &status);
    if (!arrived) return taken;
    MPI_Get_count(&status, MPI_BYTE, &length);
    if (length > 0)
      ka_job_abort("it finished without receiving what rank %d sent", status.MPI_SOURCE);
    MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, KA_NOTES, job->world, MPI_STATUS_IGNORE);
  }
}

// The others may work on for hours, so this sleeps where MPI's waits would spin.
static int share_last_note(const ka_job *job, slot *slots) {
  enum { NAP_MICROSECONDS = 500 };
  MPI_Request request;
  slots[job->rank] = (slot){0};
  begin_sharing(job, slots, &request);
  int taken = 0;
  for (int done = false; !done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE)) {
    taken += take_last_notes(job);
    usleep(NAP_MICROSECONDS);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return taken;
}

void ka_message_close(const ka_job *job) {
  for (int rank = 0; rank < job->size; rank++)
    if (rank != job->rank) ka_message_send(job, rank, KA_NOTES, NULL, 0);
  slot *slots = ka_job_allocate(NULL, job->size * sizeof *slots);
  int taken = 0;
  do taken += share_last_note(job, slots);
  while (count_ended(job, slots) < job->size);
  while (taken < job->size - 1) taken += take_last_notes(job);
  ka_message_wait();
  free(slots);
  free(requests.list);
}
