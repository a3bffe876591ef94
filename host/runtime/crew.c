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

enum { CACHE_LINE = 64 };

// Hand 0 is the calling thread. Each hand has its own run of shares, so that it meets the same data
// launch after launch; when that is done it takes what is left of the others'.
typedef struct {
  _Alignas(CACHE_LINE) _Atomic uint64_t shares; // the next one, and above it the end of the run
  ka_crew_task *task; // on the same cache line, as each line that a core must fetch is a delay
  const void *data;
  atomic_bool asleep;
  bool started; // if its thread could not be, the others take its shares
  sem_t wake_up;
  pthread_t thread;
} hand;

static struct {
  _Alignas(CACHE_LINE) atomic_int unfinished;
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

static void work(hand *self) {
  int done = 0;
  for (int i = 0; i < crew.count; i++) {
    hand *owner = &crew.hands[(self - crew.hands + i) % crew.count];
    for (size_t share; take_share(owner, &share); done++) owner->task(owner->data, share);
  }
  if (done) crew.unfinished -= done;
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
  for (; !crew.closing; await_launch(self)) work(self);
  return NULL;
}

// Starts as many hands as it can. Signals for the process stay with the calling thread.
static void hire(int count) {
  crew.hands = aligned_alloc(CACHE_LINE, (size_t)count * sizeof(hand));
  if (!crew.hands) return;
  for (hand *h = crew.hands; h < crew.hands + count; h++) {
    *h = (hand){0};
    sem_init(&h->wake_up, 0, 0);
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

static void share_out(ka_crew_task *task, const void *data, uint64_t shares) {
  const uint64_t hands = shares < (uint64_t)crew.count ? shares : (uint64_t)crew.count;
  atomic_store_explicit(&crew.unfinished, (int)shares, memory_order_relaxed);
  if (crew.resting) crew.resting = false;
  for (uint64_t i = hands; i-- > 0;) {
    crew.hands[i].task = task;
    crew.hands[i].data = data;
    crew.hands[i].shares = (i * shares / hands) | ((i + 1) * shares / hands) << 32;
    wake(&crew.hands[i]);
  }
  work(crew.hands);
  if (!crew.unfinished) return;
  for (const double start = ka_seconds(); crew.unfinished;) relax(start);
}

void ka_crew_split(const ka_device *device, ka_crew_task *task, const void *data, int parts) {
  const bool is_shared = parts > 1 && device->traits.target.callable;
  if (is_shared && !crew.hands) hire(device->compute_units);
  if (!is_shared || !crew.hands) {
    for (int part = 0; part < parts; part++) task(data, (size_t)part);
    return;
  }
  share_out(task, data, (uint64_t)parts);
}

void ka_crew_rest(void) {
  if (crew.hands) crew.resting = true;
}

void ka_crew_close(void) {
  crew.closing = true;
  for (int i = 1; i < crew.count; i++) wake(&crew.hands[i]);
  for (int i = 1; i < crew.count; i++)
    if (crew.hands[i].started) pthread_join(crew.hands[i].thread, NULL);
  free(crew.hands);
  crew.hands = NULL;
  crew.count = 0;
}
