// Device memory, the pool that reuses it, and the rule for when garbage is worth collecting.
#include "runtime/storage.h"
#include "runtime/pages.h"
#include "runtime/queue.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#define MIB (UINT64_C(1) << 20)
#define NEW_BYTES_A_SECOND 2e9
#define OUTER_CACHE (16 * MIB) // what a CPU can be counted on to keep
#define CACHED_GARBAGE (OUTER_CACHE * 3 / 4)
#define QUICK_COLLECTION 500e-6 // seconds

// Sizes are rounded up to one of eight steps between powers of two, and each step has a shelf.
enum { SMALLEST = 128, STEP_BITS = 3, SHELVES = 64 << STEP_BITS };

// What a buffer costs the driver and the pool, beside its own bytes.
enum { OVERHEAD = 1024 };

// A small block has a page at least, and fits a core's own cache.
enum { LEAST_SMALL = 4 << 10, MOST_SMALL = 256 << 10 };

typedef struct block {
  ka_storage storage;
  size_t capacity;
  uint64_t given_at;   // what the pool had `given` when this last went out
  bool is_stale;       // so much went out after it that no cache will still hold it
  bool is_mapped;      // as ka_pages_new said
  struct block *below; // on its shelf
  LIST_ENTRY(block) link;
} block;

// Last in, first out, so that what is reused is still in the cache.
typedef struct {
  block *top;
  uint64_t used_at;
} shelf;

typedef struct ka_pool {
  shelf shelves[SHELVES];
  LIST_HEAD(, block) blocks; // all of them, so that those still in use at exit are not leaks
  uint64_t clock;
  uint64_t cap, weight; // of the shelves' contents, overhead included
  uint64_t live, peak;
  uint64_t given;     // bytes, ever
  uint64_t settled;   // the least that `live` has been since the last collection
  uint64_t allowance; // how far it may grow from there before the next
  uint64_t credit;    // new memory that collections have taken as long as it would
  double collection_seconds;
} ka_pool;

static ka_memory memory;

ka_memory ka_storage_memory(void) {
  return memory;
}

// Between two collections, as much may become garbage as the device writes in several times the
// `seconds` that one takes. A CPU writes results faster while they all fit its outer cache, which
// is worth more frequent collections if those are quick. A GPU gains nothing from that.
static uint64_t garbage_allowance(const ka_device *device, double seconds) {
  if (device->traits.shared_memory)
    return MIN(seconds < QUICK_COLLECTION ? CACHED_GARBAGE : (uint64_t)(seconds * 100e9),
               device->pool->cap / 2);
  return MIN(MAX((uint64_t)(seconds * 10000e9), 128 * MIB), device->global_memory / 32);
}

bool ka_storage_open(ka_device *device, ka_error *error) {
  ka_pool *pool = device->pool = calloc(1, sizeof *pool);
  if (!pool) return KA_FAIL(error, "out of memory");
  if (device->traits.exact_buffers)
    pool->cap = 0;
  else if (device->traits.shared_memory)
    pool->cap = MIN(device->global_memory / 8, 1024 * MIB);
  else
    pool->cap = device->global_memory / 4;
  pool->allowance = garbage_allowance(device, 0);
  return true;
}

static int step_shift(size_t bytes) {
  return 63 - __builtin_clzll(bytes) - STEP_BITS;
}

static size_t capacity_for(const ka_device *device, size_t bytes) {
  if (bytes <= SMALLEST) return SMALLEST;
  size_t step = (size_t)1 << step_shift(bytes);
  size_t rounded = (bytes + step - 1) & ~(step - 1);
  return rounded <= device->pool->cap && rounded <= device->max_allocation ? rounded : bytes;
}

static shelf *shelf_for(ka_pool *pool, size_t capacity) {
  int shift = step_shift(capacity);
  return &pool->shelves[((size_t)shift << STEP_BITS) + (capacity >> shift)];
}

static bool is_pooled(const ka_device *device, size_t capacity, int count) {
  const block *spare = shelf_for(device->pool, capacity)->top;
  for (; count > 0 && spare && spare->capacity == capacity; count--) spare = spare->below;
  return count == 0;
}

static block *take(ka_pool *pool, shelf *from) {
  block *taken = from->top;
  from->top = taken->below;
  pool->weight -= taken->capacity + OVERHEAD;
  memory.pooled -= taken->capacity;
  return taken;
}

static void shelve(ka_pool *pool, block *spare) {
  shelf *onto = shelf_for(pool, spare->capacity);
  spare->below = onto->top;
  spare->storage.zeroed = false;
  onto->top = spare;
  // One that could never stay goes first, rather than after everything else.
  onto->used_at = spare->capacity > pool->cap ? 0 : ++pool->clock;
  pool->weight += spare->capacity + OVERHEAD;
  memory.pooled += spare->capacity;
}

static void destroy(block *unused) {
  if (unused->storage.buffer) clReleaseMemObject(unused->storage.buffer);
  ka_pages_free(unused->storage.host, unused->capacity, unused->is_mapped);
  LIST_REMOVE(unused, link);
  free(unused);
}

static shelf *stalest_shelf(ka_pool *pool) {
  shelf *stalest = NULL;
  for (shelf *each = pool->shelves; each < pool->shelves + SHELVES; each++)
    if (each->top && (!stalest || each->used_at < stalest->used_at)) stalest = each;
  return stalest;
}

// Destroys spare buffers until they weigh `limit` at most. It stops short, and returns false, at
// one that a command may still be using, unless the device was just `drained`.
static bool trim(ka_device *device, uint64_t limit, bool drained) {
  ka_pool *pool = device->pool;
  while (pool->weight > limit) {
    shelf *stalest = stalest_shelf(pool);
    if (!drained && !ka_queue_reached(device, stalest->top->storage.ticket)) return false;
    destroy(take(pool, stalest));
  }
  return true;
}

static bool trim_waiting(ka_device *device, uint64_t limit, ka_error *error) {
  return trim(device, limit, false) || (ka_queue_drain(device, error) && trim(device, limit, true));
}

// A program whose sizes keep changing should not hoard much more than it has ever needed at once.
static uint64_t weight_limit(const ka_pool *pool) {
  return MIN(pool->cap, pool->peak + 64 * MIB);
}

static cl_int create_shared_buffer(block *made) {
  ka_storage *storage = &made->storage;
  storage->host = ka_pages_new(made->capacity, &made->is_mapped);
  if (!storage->host) return CL_OUT_OF_HOST_MEMORY;
  storage->zeroed = made->is_mapped;
  cl_int status;
  storage->buffer = clCreateBuffer(storage->device->context, CL_MEM_USE_HOST_PTR, made->capacity,
                                   storage->host, &status);
  return status;
}

// Drivers put off the allocation until first use. Moving the buffer to the device brings a
// failure forward to here, where collecting garbage can still cure it.
static cl_int create_device_buffer(block *made) {
  ka_storage *storage = &made->storage;
  ka_device *device = storage->device;
  cl_int status;
  storage->buffer = clCreateBuffer(device->context, 0, made->capacity, NULL, &status);
  if (status != CL_SUCCESS) return status;
  status = clEnqueueMigrateMemObjects(device->queues[KA_LANE_MAIN], 1, &storage->buffer,
                                      CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
  if (status == CL_SUCCESS) storage->ticket = ++device->submitted;
  return status;
}

static block *create(ka_device *device, size_t capacity) {
  ka_pool *pool = device->pool;
  // The system would promise more than it has, and kill the process when that is touched.
  if (pool->live + pool->weight + capacity > device->global_memory) return NULL;
  block *made = calloc(1, sizeof *made);
  if (!made) return NULL;
  made->storage.device = device;
  made->capacity = capacity;
  LIST_INSERT_HEAD(&pool->blocks, made, link);
  bool shared = device->traits.shared_memory;
  if ((shared ? create_shared_buffer(made) : create_device_buffer(made)) == CL_SUCCESS) return made;
  destroy(made);
  return NULL;
}

// Credit is saved up for one large array, not for a spree of small ones.
static void spend_credit(ka_pool *pool, size_t bytes) {
  const uint64_t left = pool->credit - MIN(pool->credit, bytes);
  pool->credit = MIN(left, (uint64_t)(pool->collection_seconds * NEW_BYTES_A_SECOND));
}

// Some virtual machines map memory ten times slower than usual, so a small block is touched here,
// and charged for the time that really takes.
static block *touched(ka_pool *pool, block *made) {
  if (!made->storage.host || made->capacity < LEAST_SMALL || made->capacity > MOST_SMALL)
    return made;
  const double start = ka_seconds();
  for (size_t at = 0; at < made->capacity; at += LEAST_SMALL) made->storage.host[at] = 0;
  const uint64_t cost = (uint64_t)((ka_seconds() - start) * NEW_BYTES_A_SECOND);
  if (cost > made->capacity) spend_credit(pool, cost - made->capacity);
  return made;
}

static block *create_making_room(ka_device *device, size_t capacity, ka_error *error) {
  spend_credit(device->pool, capacity);
  if (!trim_waiting(device, weight_limit(device->pool), error)) return NULL;
  block *made = create(device, capacity);
  if (made) return touched(device->pool, made);
  if (!ka_queue_drain(device, error)) return NULL;
  trim(device, 0, true);
  made = create(device, capacity);
  if (!made)
    ka_error_set(error,
                 "out of memory: %s cannot give %zu bytes more, with %" PRIu64 " of its %" PRIu64
                 " in use; free arrays or use smaller ones",
                 device->name, capacity, device->pool->live, device->global_memory);
  return made;
}

ka_storage *ka_storage_new(ka_device *device, size_t bytes, ka_error *error) {
  ka_pool *pool = device->pool;
  size_t capacity = capacity_for(device, bytes);
  block *found = is_pooled(device, capacity, 1) ? take(pool, shelf_for(pool, capacity))
                                                : create_making_room(device, capacity, error);
  if (!found) return NULL;
  found->storage.references = 1;
  found->storage.bytes = bytes;
  found->is_stale = found->given_at && pool->given - found->given_at > OUTER_CACHE;
  found->given_at = pool->given += bytes;
  pool->live += bytes;
  pool->peak = MAX(pool->peak, pool->live);
  memory.live += bytes;
  memory.peak = MAX(memory.peak, memory.live);
  return &found->storage;
}

// A kernel's stores fetch the lines that they replace, while memset takes whole lines unread.
void ka_storage_warm(ka_storage *storage) {
  if (((block *)storage)->is_stale && storage->host && storage->bytes >= LEAST_SMALL &&
      storage->bytes <= MOST_SMALL && ka_queue_reached(storage->device, storage->ticket))
    memset(storage->host, 0, storage->bytes);
}

void ka_storage_retain(ka_storage *storage) {
  storage->references++;
}

void ka_storage_release(ka_storage *storage) {
  if (--storage->references > 0) return;
  ka_device *device = storage->device;
  ka_pool *pool = device->pool;
  pool->live -= storage->bytes;
  pool->settled = MIN(pool->settled, pool->live);
  memory.live -= storage->bytes;
  shelve(pool, (block *)storage);
  if (device->context) trim(device, weight_limit(pool), false);
}

bool ka_storage_await(const ka_storage *storage, ka_error *error) {
  return ka_queue_reached(storage->device, storage->ticket) ||
         ka_queue_drain(storage->device, error);
}

bool ka_storage_wants_collection(const ka_device *device, size_t bytes, int count) {
  const ka_pool *pool = device->pool;
  const uint64_t growth = pool->live - pool->settled;
  if (growth >= pool->allowance) return true;
  // Older arrays may have been dropped too, and this much new memory costs more than looking.
  const bool is_large = bytes >= pool->allowance;
  // New memory is slow at first touch, so a loop earns its allowance a little at a time.
  const bool is_unearned = pool->credit < bytes && growth >= MAX(bytes, MIB);
  return (is_large || is_unearned) && !is_pooled(device, capacity_for(device, bytes), count);
}

void ka_storage_collected(ka_device *device, double seconds) {
  ka_pool *pool = device->pool;
  pool->settled = pool->live;
  // One slow collection may only have been interrupted.
  pool->allowance = garbage_allowance(device, MIN(seconds, pool->collection_seconds));
  pool->credit = MIN(pool->credit + (uint64_t)(seconds * NEW_BYTES_A_SECOND), pool->allowance);
  pool->collection_seconds = seconds;
}

void ka_storage_close(ka_device *device) {
  trim(device, 0, true);
}
