// A tape holds what one call of the library did to arrays, so that a call with arrays of the same
// types and layouts can do it again without planning it.
#pragma once

#include "runtime/array.h"

struct ka_launch;
typedef struct ka_tape ka_tape;

enum { KA_TAPE_INPUTS = 32, KA_TAPE_NUMBERS = 32, KA_TAPE_RESULTS = 2 };

// What a call was given. Inputs that share a storage lie equally far apart in every call.
typedef struct {
  int array_count, number_count;
  const ka_array *arrays[KA_TAPE_INPUTS];
  double numbers[KA_TAPE_NUMBERS];
} ka_tape_inputs;

// Recording ---------------------------------------------------------------------------------------

// The tape that is being recorded, or NULL.
extern ka_tape *ka_recording;

// `is_intruder` tells whether the running code is not part of the call. Without memory for the
// tape, nothing is recorded.
void ka_tape_begin(const ka_tape_inputs *inputs, bool (*is_intruder)(void *context), void *context);

// What the runtime is doing. Call these only while recording, and drop the tape if that fails.
void ka_tape_add_array(const ka_array *made);
void ka_tape_add_launch(const struct ka_launch *launch);
void ka_tape_add_fill(const ka_array *array, const void *element);
void ka_tape_add_copy(const ka_array *destination, const ka_array *source);
void ka_tape_add_wait(void);
// One element may be read, as the last step. Any other traffic with the host could steer the call.
void ka_tape_add_read(const ka_array *array);
void ka_tape_add_traffic(void);

// An array that the call returns and was not given.
void ka_tape_add_result(const ka_array *result);

typedef enum {
  KA_TAPE_SOUND,
  KA_TAPE_UNFIT,     // as it would be for every such call
  KA_TAPE_DISTURBED, // another try may do
} ka_tape_state;

// Ends the recording. The tape is the caller's to free, whatever its state.
ka_tape *ka_tape_end(ka_tape_state *state);
void ka_tape_free(ka_tape *tape);

// Playing -----------------------------------------------------------------------------------------

// What is known of a tape beforehand.
typedef struct {
  ka_device *device;    // of the arrays that it makes
  const ka_dtype *read; // the type of the element that it reads, or NULL
  const void *element;  // that was last read
} ka_tape_summary;

const ka_tape_summary *ka_tape_summarise(const ka_tape *tape);

// As ka_storage_wants_collection, for all those arrays.
bool ka_tape_wants_collection(const ka_tape *tape);

typedef enum {
  KA_TAPE_PLAYED,
  KA_TAPE_DECLINED, // before any effect: memory is short, or a number does not fit its parameter
  KA_TAPE_FAILED,
} ka_tape_outcome;

// Sets `results`, one for each that was added.
ka_tape_outcome ka_tape_play(ka_tape *tape, const ka_tape_inputs *inputs, ka_array *const *results,
                             ka_error *error);
