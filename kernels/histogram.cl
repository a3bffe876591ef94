// Histograms. A TALLY step adds each part of `run` samples to `tallies`, which start at zero and
// have `copies` rows of `pitch`; a COLLECT step sums the rows. `spread`, a power of two, is how
// many sets of bins a part uses in turn, so that equal samples do not queue for one. The host
// defines
//   SAMPLE, DECODE           the samples' type, and how they are read
//   EDGE                     the type that samples are compared in
//   EVEN                     1 if `scale` places a sample to within half a bin, else 0
//   ON_EDGES                 1 if every sample in range lies on an edge, else 0
//   WEIGHT, DECODE_WEIGHT    as for the samples, if there are weights
//   TOTAL                    the type that bins are summed in
//   RESULT, ENCODE           the type that they are stored as, and the conversion to it
#include "operands.h"
#include "runs.h"

enum { TALLY, COLLECT };

typedef struct {
  global const EDGE *edges;
  int count;
  EDGE low, high, scale;
} binning;

// A bin holds its lower edge, and the last one its upper edge too. A sample's bin is found in two
// steps: an edge beside it, which for even bins reads no memory, and then the side that it is on.
// A sample outside all bins is moved to the last edge, and so comes out as bin `count`.
KA_INLINE int edge_beside(binning bins, EDGE *sample) {
  const bool inside = (*sample >= bins.low) & (*sample <= bins.high);
  const int last = inside & (*sample == bins.high) ? bins.count - 1 : bins.count;
  *sample = inside ? *sample : bins.high;
#if EVEN
  const int edge = (*sample - bins.low) * bins.scale + 0.5f;
#else
  int edge = 0;
  for (int span = bins.count + 1; span > 1; span -= span / 2)
    edge += (bins.edges[edge + span / 2] <= *sample) * (span / 2);
#endif
  return edge < last ? edge : last;
}

KA_INLINE int bin_at(binning bins, int edge, EDGE sample) {
  return ON_EDGES ? edge : edge - (sample < bins.edges[edge]);
}

#ifdef WEIGHT
#define WEIGHT_AT(index) DECODE_WEIGHT(((global const WEIGHT *)weights)[index])
#else
#define WEIGHT_AT(index) 1
#endif

KA_INLINE void collect(global RESULT *result, global const TOTAL *tallies, long copies, long pitch,
                       long bin) {
  TOTAL total = tallies[bin];
  for (long copy = 1; copy < copies; copy++) total += tallies[copy * pitch + bin];
  result[bin] = ENCODE(total);
}

#if KA_GPU
#ifdef WEIGHT
typedef TOTAL subtotal;
#else
typedef uint subtotal;
#endif

// How many reads an item has under way at once.
#define BATCH 8

// Adds an item's samples to the group's bins or, with a `spread` of 0, straight to the tallies.
KA_INLINE void tally_share(global TOTAL *tallies, local subtotal *subtotals, int spread,
                           binning bins, global const SAMPLE *samples, global const void *weights,
                           long first, long end) {
  for (; first < end; first += BATCH * GROUP_ITEMS) {
    EDGE batch[BATCH];
    subtotal amounts[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const long index = min(first + k * GROUP_ITEMS, end - 1);
      batch[k] = DECODE(samples[index]);
      amounts[k] = WEIGHT_AT(index);
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const int edge = edge_beside(bins, &batch[k]), bin = bin_at(bins, edge, batch[k]);
      if (bin == bins.count || first + k * GROUP_ITEMS >= end) continue;
      if (spread > 0)
        ka_atomic_add(subtotals + bin * spread + (first & (spread - 1)), amounts[k]);
      else
        ka_atomic_add(tallies + bin, (TOTAL)amounts[k]);
    }
  }
}

KA_INLINE void flush_bin(global TOTAL *tallies, local const subtotal *subtotals, int spread,
                         int bin) {
  subtotal total = 0;
  for (int k = 0; k < spread; k++) total += subtotals[bin * spread + ((bin + k) & (spread - 1))];
  if (total != 0) ka_atomic_add(tallies + bin, (TOTAL)total);
}

kernel void histogram(global void *result, global void *tallies, int step, long size, long run,
                      long copies, long pitch, int spread, global const EDGE *edges, int count,
                      EDGE scale, global const void *samples, global const void *weights) {
  local subtotal subtotals[LOCAL_BINS];
  const binning bins = {edges, count, edges[0], edges[count], scale};
  const long start = ka_group_index() * run, end = min(start + run, size);
  const int item = ka_local_index(), used = step == TALLY ? count * spread : 0;

  for (int k = item; k < used; k += GROUP_ITEMS) subtotals[k] = 0;
  ka_barrier();
  if (step == TALLY)
    tally_share(tallies, subtotals, spread, bins, samples, weights, start + item, end);
  else
    for (long bin = start + item; bin < end; bin += GROUP_ITEMS)
      collect(result, tallies, copies, pitch, bin);
  ka_barrier();
  for (int bin = item; bin < min(used, count); bin += GROUP_ITEMS)
    flush_bin(tallies, subtotals, spread, bin);
}

#else
#define STRETCH 256

// The first loop vectorises; the second is what is left to do one sample at a time.
KA_INLINE void tally_stretch(global TOTAL *rows, long pitch, int spread, binning bins,
                             global const SAMPLE *samples, global const void *weights, long start,
                             int count) {
  EDGE values[STRETCH];
  int edges[STRETCH];
  INDEPENDENT_LOOP(16) for (int k = 0; k < count; k++) {
    if (ON_EDGES && sizeof(SAMPLE) <= sizeof(int)) { // whole numbers need no floats
      const ulong above = (long)samples[start + k] - (long)bins.low;
      edges[k] = min(above, (ulong)bins.count) - (above == bins.count);
      continue;
    }
    EDGE sample = DECODE(samples[start + k]);
    edges[k] = edge_beside(bins, &sample);
    values[k] = sample;
  }
  global TOTAL *row[4];
#pragma unroll
  for (int j = 0; j < 4; j++) row[j] = rows + (j & (spread - 1)) * pitch;
  int k = 0;
  for (; k + 4 <= count; k += 4)
#pragma unroll
    for (int j = 0; j < 4; j++)
      row[j][bin_at(bins, edges[k + j], values[k + j])] += WEIGHT_AT(start + k + j);
  for (; k < count; k++) rows[bin_at(bins, edges[k], values[k])] += WEIGHT_AT(start + k);
}

// Each part has rows of its own, with a place after the last bin for the samples that miss.
kernel void histogram(global void *result, global void *tallies, int step, long size, long run,
                      long copies, long pitch, int spread, global const EDGE *edges, int count,
                      EDGE scale, global const void *samples, global const void *weights) {
  const binning bins = {edges, count, edges[0], edges[count], scale};
  const long start = ka_index() * run, end = min(start + run, size);
  if (step == TALLY) {
    global TOTAL *own = (global TOTAL *)tallies + ka_index() * spread * pitch;
    for (long at = start; at < end; at += STRETCH)
      tally_stretch(own, pitch, spread, bins, samples, weights, at, min(end - at, (long)STRETCH));
  } else {
    for (long bin = start; bin < end; bin++) collect(result, tallies, copies, pitch, bin);
  }
}
#endif
