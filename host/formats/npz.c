#include "formats/npz.h"

#include "formats/output.h"
#include "support/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

// clang-format off
#define FUNCTIONS(X)                                                                               \
  X(zip_fdopen) X(zip_open_from_source) X(zip_close) X(zip_discard) X(zip_strerror)                \
  X(zip_get_num_entries) X(zip_get_name) X(zip_stat_index) X(zip_stat_init)                        \
  X(zip_fopen_index) X(zip_fread) X(zip_fclose) X(zip_file_strerror)                               \
  X(zip_file_add) X(zip_set_file_compression) X(zip_source_function_create) X(zip_source_free)     \
  X(zip_error_init_with_code) X(zip_error_strerror) X(zip_error_fini)
// clang-format on
KA_LIBRARY(libzip, KALUA_SONAME_ZIP, FUNCTIONS)

enum {
  DEFLATE_LEVEL = 6,         // NumPy's
  MOST_DEFLATE_RATIO = 1032, // two bits for each run of 258 bytes
  READ_BYTES = 256 << 10,    // little enough to be in the cache still when it is checksummed
};

// An archive being written. libzip pulls each member in turn, and pushes the result to `output`.
typedef struct {
  ka_output output;
  ka_error *error;
  bool failed; // in a callback, which has written the error
} archive;

typedef struct {
  archive *archive;
  ka_npy_encoder encoder;
  const char *run;
  size_t left; // of the run
} member_source;

static zip_int64_t note_failure(archive *a) {
  a->failed = true;
  return -1;
}

// What both kinds of source answer alike.
static zip_int64_t answer_common(void *data, zip_uint64_t size, zip_source_cmd_t command) {
  if (command == ZIP_SOURCE_STAT) {
    libzip.zip_stat_init(data);
    ((zip_stat_t *)data)->size = size;
    ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  }
  if (command == ZIP_SOURCE_ERROR) {
    memcpy(data, (int[]){ZIP_ER_WRITE, 0}, 2 * sizeof(int));
    return 2 * sizeof(int);
  }
  return 0;
}

static zip_int64_t answer_for_member(void *context, void *data, zip_uint64_t length,
                                     zip_source_cmd_t command) {
  member_source *m = context;
  if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
  if (command != ZIP_SOURCE_READ) return answer_common(data, m->encoder.total, command);
  if (m->left == 0 && !ka_npy_encoder_next(&m->encoder, &m->run, &m->left, m->archive->error))
    return note_failure(m->archive);
  size_t count = length < m->left ? length : m->left;
  if (count == 0) return 0;
  memcpy(data, m->run, count);
  m->run += count;
  m->left -= count;
  return (zip_int64_t)count;
}

static zip_int64_t answer_for_archive(void *context, void *data, zip_uint64_t length,
                                      zip_source_cmd_t command) {
  archive *a = context;
  FILE *stream = a->output.stream;
  const zip_source_args_seek_t *seek = data;
  zip_int64_t answer;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_WRITE:
    answer = fwrite(data, 1, length, stream) == length ? (zip_int64_t)length : -1;
    break;
  case ZIP_SOURCE_SEEK_WRITE: answer = fseeko(stream, seek->offset, seek->whence); break;
  case ZIP_SOURCE_TELL_WRITE: answer = ftello(stream); break;
  default: return answer_common(data, 0, command);
  }
  if (answer >= 0) return answer;
  ka_output_fail(&a->output, a->error);
  return note_failure(a);
}

static bool add_member(zip_t *zip, const char *name, member_source *m, bool compress) {
  zip_source_t *source = libzip.zip_source_function_create(answer_for_member, m, NULL);
  zip_int64_t index = source ? libzip.zip_file_add(zip, name, source, ZIP_FL_ENC_GUESS) : -1;
  if (index < 0) {
    libzip.zip_source_free(source);
    return false;
  }
  return libzip.zip_set_file_compression(zip, (zip_uint64_t)index,
                                         compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                         compress ? DEFLATE_LEVEL : 0) == 0;
}

static bool write_members(archive *a, const ka_npz_member *members, member_source *sources,
                          size_t count, bool compress) {
  zip_source_t *target = libzip.zip_source_function_create(answer_for_archive, a, NULL);
  zip_t *zip = target ? libzip.zip_open_from_source(target, ZIP_TRUNCATE, NULL) : NULL;
  if (!zip) {
    libzip.zip_source_free(target);
    return KA_FAIL(a->error, "out of memory");
  }
  bool good = true;
  for (size_t i = 0; good && i < count; i++) {
    sources[i].archive = a;
    a->failed = !ka_npy_encoder_begin(&sources[i].encoder, &members[i].value, a->error);
    good = !a->failed && add_member(zip, members[i].name, &sources[i], compress);
  }
  if (good && libzip.zip_close(zip) == 0) return true;
  if (!a->failed)
    ka_error_set(a->error, "cannot write %s: %s", a->output.draft.path, libzip.zip_strerror(zip));
  libzip.zip_discard(zip);
  return false;
}

bool ka_npz_save(const char *path, const ka_npz_member *members, size_t count, bool compress,
                 ka_error *error) {
  static const char EMPTY_ARCHIVE[22] = "PK\5\6"; // which libzip declines to write
  archive a = {.error = error};
  if (!load_libzip(error) || !ka_output_open(&a.output, path, error)) return false;
  if (count == 0) {
    fwrite(EMPTY_ARCHIVE, 1, sizeof EMPTY_ARCHIVE, a.output.stream);
    return ka_output_close(&a.output, true, error);
  }
  member_source *sources = calloc(count, sizeof *sources);
  bool complete = sources ? write_members(&a, members, sources, count, compress)
                          : KA_FAIL(error, "out of memory");
  for (size_t i = 0; sources && i < count; i++) ka_npy_encoder_end(&sources[i].encoder);
  free(sources);
  return ka_output_close(&a.output, complete, error);
}

bool ka_npz_detect(int descriptor) {
  char magic[2];
  return pread(descriptor, magic, sizeof magic, 0) == sizeof magic && !memcmp(magic, "PK", 2);
}

bool ka_npz_open(ka_npz_reader *reader, int descriptor, uint64_t size, ka_error *error) {
  if (!load_libzip(error)) return false;
  int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0), code;
  if (copy < 0) return KA_FAIL(error, "%s", strerror(errno));
  reader->zip = libzip.zip_fdopen(copy, 0, &code);
  if (reader->zip) {
    reader->count = libzip.zip_get_num_entries(reader->zip, 0);
    reader->unclaimed = size;
    return true;
  }
  zip_error_t cause;
  libzip.zip_error_init_with_code(&cause, code);
  ka_error_set(error, "the archive is truncated or damaged (%s)",
               libzip.zip_error_strerror(&cause));
  libzip.zip_error_fini(&cause);
  close(copy);
  return false;
}

const char *ka_npz_name(const ka_npz_reader *reader, int64_t index) {
  const char *name = libzip.zip_get_name(reader->zip, (zip_uint64_t)index, 0);
  return name ? name : "";
}

static bool read_member(void *context, void *bytes, size_t count, ka_error *error) {
  for (char *next = bytes; count;) {
    zip_int64_t got = libzip.zip_fread(context, next, count < READ_BYTES ? count : READ_BYTES);
    if (got <= 0)
      return KA_FAIL(error, "it is damaged (%s)",
                     got ? libzip.zip_file_strerror(context) : "shorter than the archive claims");
    next += got;
    count -= (size_t)got;
  }
  return true;
}

bool ka_npz_begin_member(ka_npz_reader *reader, int64_t index, ka_byte_source *source,
                         ka_error *error) {
  zip_stat_t member;
  if (libzip.zip_stat_index(reader->zip, (zip_uint64_t)index, 0, &member) != 0)
    return KA_FAIL(error, "it is damaged (%s)", libzip.zip_strerror(reader->zip));
  if (member.comp_method != ZIP_CM_STORE && member.comp_method != ZIP_CM_DEFLATE)
    return KA_FAIL(error, "it is neither stored nor deflated, but packed by zip method %d",
                   member.comp_method);
  uint64_t ratio = member.comp_method == ZIP_CM_STORE ? 1 : MOST_DEFLATE_RATIO;
  if (member.comp_size > reader->unclaimed || member.size / ratio > member.comp_size)
    return KA_FAIL(error, "it is damaged: it claims %" PRIu64 " bytes, more than the archive holds",
                   member.size);
  reader->unclaimed -= member.comp_size;
  reader->member = libzip.zip_fopen_index(reader->zip, (zip_uint64_t)index, 0);
  if (!reader->member) return KA_FAIL(error, "%s", libzip.zip_strerror(reader->zip));
  *source = (ka_byte_source){read_member, reader->member, member.size};
  return true;
}

bool ka_npz_end_member(ka_npz_reader *reader, ka_error *error) {
  char rest[4096];
  zip_int64_t got;
  while ((got = libzip.zip_fread(reader->member, rest, sizeof rest)) > 0) {
  }
  if (got < 0)
    return KA_FAIL(error, "it is damaged (%s)", libzip.zip_file_strerror(reader->member));
  libzip.zip_fclose(reader->member);
  reader->member = NULL;
  return true;
}

void ka_npz_close(ka_npz_reader *reader) {
  if (reader->member) libzip.zip_fclose(reader->member);
  if (reader->zip) libzip.zip_discard(reader->zip);
  *reader = (ka_npz_reader){0};
}
