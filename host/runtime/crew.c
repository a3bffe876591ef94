#include "runtime/crew.h"

#include "support/clock.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define WATCH_SECONDS 300e-6 // for the next launch, before a hand sleeps
#define SPIN_SECONDS 20e-6   // of any wait, before other threads may have the core
// Between the hands' enqueues. Two at once meet at the driver's locks, where one goes to sleep.
#define STAGGER_SECONDS 1e-6

enum { CACHE_LINE = 64 };

// Hand 0 is the calling thread. Each hand has its own run of shares, so that it meets the same data
// launch after launch; when that is done it takes what is left of the others'.
typedef struct {
  _Alignas(CACHE_LINE) _Atomic uint64_t shares; // the next one, and above it the end of the run
  atomic_bool asleep;
  bool started; // if its thread could not be, the others take its shares
  sem_t wake_up;
  pthread_t thread;
  cl_command_queue queue;
} hand;

static struct {
  _Alignas(CACHE_LINE) atomic_int unfinished;
  atomic_int status;
  cl_kernel kernel; // or, if NULL, the task
  ka_crew_task *task;
  const void *data;
  _Alignas(CACHE_LINE) atomic_bool resting;
  atomic_bool closing;
  int count;
  hand *hands;
} crew;

// One turn of a wait that began at `start`. Returns how long it has lasted.
static double relax(double start) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
  const double waited = ka_seconds() - start;
  if (waited > SPIN_SECONDS) sched_yield();
  return waited;
}

static bool has_share(uint64_t shares) {
  return (uint32_t)shares < shares >> 32;
}

static bool take_share(hand *owner, size_t *share) {
  uint64_t shares = atomic_load(&owner->shares);
  while (has_share(shares))
    if (atomic_compare_exchange_weak(&owner->shares, &shares, shares + 1)) {
      *share = (uint32_t)shares;
      return true;
    }
  return false;
}

static void do_share(const hand *self, size_t share) {
  if (!crew.kernel) {
    crew.task(crew.data, share - 1);
    return;
  }
  const size_t one = 1;
  cl_int status =
      clEnqueueNDRangeKernel(self->queue, crew.kernel, 1, &share, &one, &one, 0, NULL, NULL);
  if (status != CL_SUCCESS) crew.status = status;
}

static void work(hand *self) {
  for (int i = 0; i < crew.count; i++)
    for (size_t share; take_share(&crew.hands[(self - crew.hands + i) % crew.count], &share);) {
      do_share(self, share);
      crew.unfinished--;
    }
}

static bool is_wanted(hand *self) {
  return has_share(self->shares) || crew.closing;
}

static void await_launch(hand *self) {
  for (const double start = ka_seconds(); !crew.resting && relax(start) < WATCH_SECONDS;)
    if (is_wanted(self)) return;
  self->asleep = true;
  // Whoever clears the flag decides: if it is not this hand, a post is on its way.
  if (!is_wanted(self) || !atomic_exchange(&self->asleep, false)) sem_wait(&self->wake_up);
}

static void wake(hand *other) {
  if (other->asleep && atomic_exchange(&other->asleep, false)) sem_post(&other->wake_up);
}

static void *serve(void *self) {
  const double delay = STAGGER_SECONDS * (double)((hand *)self - crew.hands);
  for (; !crew.closing; await_launch(self)) {
    for (const double start = ka_seconds(); relax(start) < delay;) continue;
    work(self);
  }
  return NULL;
}

// Starts as many hands as it can. Signals for the process stay with the calling thread.
static void hire(ka_device *device) {
  crew.hands = aligned_alloc(CACHE_LINE, (size_t)device->compute_units * sizeof(hand));
  if (!crew.hands) return;
  int count = 0;
  for (; count < device->compute_units; count++) {
    crew.hands[count] = (hand){
        .queue = clCreateCommandQueue(device->context, device->ids[KA_LANE_INLINE], 0, NULL)};
    if (!crew.hands[count].queue) break;
    sem_init(&crew.hands[count].wake_up, 0, 0);
  }
  crew.count = count;
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGSEGV);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  for (hand *h = crew.hands + 1; h < crew.hands + count; h++)
    h->started = pthread_create(&h->thread, NULL, serve, h) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

cl_int ka_crew_run(ka_device *device, cl_kernel kernel, int shares) {
  if (!crew.hands) hire(device);
  if (crew.count == 0) return CL_OUT_OF_HOST_MEMORY;
  const uint64_t hands = (uint64_t)(shares < crew.count ? shares : crew.count);
  crew.kernel = kernel;
  crew.status = CL_SUCCESS;
  crew.unfinished = shares;
  crew.resting = false;
  for (uint64_t i = 0; i < hands; i++)
    crew.hands[i].shares =
        (1 + i * (uint64_t)shares / hands) | (1 + (i + 1) * (uint64_t)shares / hands) << 32;
  for (uint64_t i = 1; i < hands; i++) wake(&crew.hands[i]);
  work(crew.hands);
  for (const double start = ka_seconds(); crew.unfinished;) relax(start);
  return crew.status;
}

void ka_crew_split(ka_device *device, ka_crew_task *task, const void *data, int parts) {
  crew.task = task;
  crew.data = data;
  if (device->ids[KA_LANE_INLINE] && ka_crew_run(device, NULL, parts) == CL_SUCCESS) return;
  for (int part = 0; part < parts; part++) task(data, (size_t)part);
}

void ka_crew_rest(void) {
  if (crew.hands) crew.resting = true;
}

void ka_crew_close(void) {
  crew.closing = true;
  for (int i = 1; i < crew.count; i++) wake(&crew.hands[i]);
  for (int i = 1; i < crew.count; i++)
    if (crew.hands[i].started) pthread_join(crew.hands[i].thread, NULL);
  for (int i = 0; i < crew.count; i++) clReleaseCommandQueue(crew.hands[i].queue);
  free(crew.hands);
  crew.hands = NULL;
  crew.count = 0;
}
