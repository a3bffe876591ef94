#include "runtime/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 128, HUGE_PAGE = 2 << 20 };

// New memory costs a tenth as much in huge pages. An array of that size gets its own; lesser ones
// down to LEAST_MAPPED are cut from a shared region.
enum { LEAST_MAPPED = 32 << 10, REGION = 8 * HUGE_PAGE };

// So are smaller ones, once there are enough to be worth a huge page. Each wastes part of a page,
// and may leave a hole that counts against the system's limit on mappings, so only so many are.
enum { LEAST_CUT = 4 << 10, FEW_SMALL = 64, MOST_SMALL = 8192 };

static int small_count; // of those from LEAST_CUT up to LEAST_MAPPED, mapped or not

// Arrays that all began on a page would compete for the same cache sets, element for element, so
// each begins a little further in than the last.
enum { STAGGER = 4096 + 1024 + ALIGNMENT, STAGGERS = 16 };

static size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

static bool is_small(size_t bytes) {
  return bytes >= LEAST_CUT && bytes < LEAST_MAPPED;
}

// What a mapping for so many bytes starts on a multiple of.
static size_t boundary_for(size_t bytes) {
  return bytes >= HUGE_PAGE ? HUGE_PAGE : (size_t)getpagesize();
}

static char *map_huge_pages(size_t length) {
  char *mapped =
      mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)mapped % HUGE_PAGE;
  char *start = mapped + before;
  if (before) munmap(mapped, before);
  munmap(start + length, HUGE_PAGE - before);
  madvise(start, length, MADV_HUGEPAGE);
  return start;
}

static char *cut_from_region(size_t length) {
  static char *next;
  static size_t left;
  if (length > left) {
    if (left) munmap(next, left);
    next = map_huge_pages(REGION);
    left = next ? REGION : 0;
    if (!next) return NULL;
  }
  next += length;
  left -= length;
  return next - length;
}

static void *map_staggered(size_t bytes) {
  static size_t turn;
  size_t stagger = turn++ % STAGGERS * STAGGER % boundary_for(bytes);
  size_t length = round_up(stagger + bytes, (size_t)getpagesize());
  char *start = bytes >= HUGE_PAGE ? map_huge_pages(length) : cut_from_region(length);
  return start ? start + stagger : NULL;
}

void *ka_pages_new(size_t bytes, bool *is_mapped) {
  *is_mapped = is_small(bytes) ? small_count >= FEW_SMALL && small_count < MOST_SMALL
                               : bytes >= LEAST_MAPPED;
  void *data =
      *is_mapped ? map_staggered(bytes) : aligned_alloc(ALIGNMENT, round_up(bytes, ALIGNMENT));
  small_count += data && is_small(bytes);
  return data;
}

void ka_pages_free(void *data, size_t bytes, bool is_mapped) {
  if (!data) return;
  small_count -= is_small(bytes);
  if (!is_mapped) {
    free(data);
    return;
  }
  size_t stagger = (uintptr_t)data % boundary_for(bytes);
  munmap((char *)data - stagger, stagger + bytes);
}

// Left alone, each small page would take a fault of its own, which costs more than filling it.
void ka_pages_prepare(void *data, size_t bytes) {
  enum { WORTH_A_CALL = 128 << 10 };
  if (bytes < WORTH_A_CALL) return;
  size_t before = (uintptr_t)data % (size_t)getpagesize();
  madvise((char *)data - before, before + bytes, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  madvise((char *)data - before, before + bytes, MADV_POPULATE_WRITE);
#endif
}
