// Built programs. Generated ones are kept for the life of the process and, as binaries, on disk.
#pragma once

#include "runtime/cache.h"
#include "runtime/device.h"

enum { KA_REMEMBERED_VALUES = 48, KA_REMEMBERED_SHAPES = 8 };

// One kernel, built for one lane of a device.
typedef struct ka_entry {
  ka_device *device;
  ka_lane lane;
  cl_program program;
  cl_kernel kernel;
  uint64_t static_local; // bytes of `local` arrays
  size_t max_group_size;

  // Of a callable kernel, once it has been asked: runs one share of a sweep.
  void (*function)(const void *block, size_t share);
  void *library; // keeps it loaded, where the driver would not

  ka_cache_key key;
  bool compiled_here; // from source, so its binary is not on disk yet
  struct ka_entry *next;

  // enqueue.c: the small arguments last set, and the launch shapes that have machine code.
  uint64_t values[KA_REMEMBERED_VALUES], values_set;
  uint64_t shapes[KA_REMEMBERED_SHAPES];
  unsigned shape_count;
} ka_entry;

// Builds the entry's program for its lane. `title` names it to the user. If the driver refuses its
// text, `log` is filled in too. Entries without a key share one turn at the driver's cache, since
// users' texts may differ, as in a comment, and still be one program there.
bool ka_program_compile(const ka_entry *entry, const char *flags, const char *title, ka_text *log,
                        ka_error *error);

// Makes the entry's kernel from its program, and asks for its limits.
bool ka_entry_open(ka_entry *entry, const char *name, ka_error *error);
void ka_entry_close(ka_entry *entry);

// The kernel of a generated text, if it is in memory or on disk.
ka_entry *ka_entry_cached(ka_device *device, ka_lane lane, const char *text, const char *name);

// The same, compiled from the text.
ka_entry *ka_entry_compile(ka_device *device, ka_lane lane, const char *text, const char *name,
                           const char *title, ka_text *log, ka_error *error);

// Writes the binary to disk. Call after the first launch, whose machine code it then holds, and
// not while the kernel runs, which makes PoCL 3 abort.
void ka_entry_save(ka_entry *entry);

// `observer` is called before and after each compile that is worth telling a user about.
void ka_program_observe(void (*observer)(const char *kernel, bool compiling));
void ka_program_announce(const char *kernel, bool compiling);

// At exit.
void ka_program_close(ka_device *device);
