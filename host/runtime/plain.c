#include "runtime/plain.h"

#include "compiler/log.h"
#include "compiler/spirv.h"
#include "runtime/reflect.h"
#include "support/clock.h"
#include "support/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What the driver is told that the source is called, since a real name would need escaping.
#define SOURCE_MARK "kalua_source"

struct ka_plain {
  ka_job memory;
  ka_source source;
  bool is_spirv;
  ka_text text, flags; // as the driver gets them
  ka_text descriptors; // ints, of include folders
  ka_plain_build *builds;
};

// Drivers disagree on quoting, so a folder whose name would need it is named by a descriptor.
static void add_folder(ka_plain *plain, const char *folder) {
  if (!strpbrk(folder, " \t\n\"'\\")) {
    ka_text_format(&plain->flags, " -I %s", folder);
    return;
  }
  int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ka_text_add(&plain->descriptors, &descriptor, sizeof descriptor);
  ka_text_format(&plain->flags, " -I /proc/self/fd/%d", descriptor);
}

static bool prepare_text(ka_plain *plain, ka_error *error) {
  ka_source *source = &plain->source;
  if (!ka_source_check(source->file, source->text, source->length, error)) return false;
  source->text = ka_skip_byte_order_mark(source->text);
  for (const char *const *define = source->defines; *define; define++) {
    if (strpbrk(*define, "\r\n")) return KA_FAIL(error, "the define `%.80s` spans lines", *define);
    ka_text_format(&plain->text, "#define %s\n", *define);
  }
  ka_text_format(&plain->text, "#line 1 \"" SOURCE_MARK "\"\n%s\n", source->text);
  if (!strstr(source->text, "include")) return true;
  // NVIDIA's own cache does not notice an edited header, unless the options differ too.
  ka_text_format(&plain->flags, " -D KA_BUILT_AT=%.0f", ka_seconds() * 1e6);
  if (source->folder) add_folder(plain, source->folder);
  for (const char *const *folder = source->include; *folder; folder++) add_folder(plain, *folder);
  return true;
}

ka_plain *ka_plain_new(const ka_source *source, bool is_spirv, const char *flags, ka_error *error) {
  ka_plain *plain = calloc(1, sizeof *plain);
  if (!plain) {
    ka_error_set(error, "out of memory");
    return NULL;
  }
  plain->is_spirv = is_spirv;
  ka_text_format(&plain->flags, "-cl-kernel-arg-info %s", flags);
  if (ka_source_copy(source, &plain->source, &plain->memory, error) &&
      (is_spirv ? ka_spirv_check(source, error) : prepare_text(plain, error)) &&
      ((!plain->text.failed && !plain->flags.failed) || KA_FAIL(error, "out of memory")))
    return plain;
  ka_plain_free(plain);
  return NULL;
}

static void close_build(ka_plain_build *build) {
  for (int i = 0; i < build->count; i++) {
    build->kernels[i].entry.program = NULL; // it is the build's
    ka_entry_close(&build->kernels[i].entry);
  }
  if (build->program) clReleaseProgram(build->program);
}

void ka_plain_free(ka_plain *plain) {
  for (ka_plain_build *build = plain->builds; build; build = build->next) close_build(build);
  for (size_t i = 0; i < plain->descriptors.length / sizeof(int); i++)
    close(((const int *)plain->descriptors.data)[i]);
  ka_text_free(&plain->descriptors);
  ka_text_free(&plain->text);
  ka_text_free(&plain->flags);
  ka_job_free(&plain->memory);
  free(plain);
}

static void describe_error(const ka_source *source, const ka_diagnostic *diagnostic,
                           ka_text *text) {
  ka_text header = {0};
  ka_error ignored;
  char path[PATH_MAX];
  ka_file file = {source->file, .text = source->text, .first_line = source->first_line};
  if (!strstr(diagnostic->file, SOURCE_MARK)) {
    bool found = realpath(diagnostic->file, path) &&
                 ka_file_read(path, KA_MAX_SOURCE_BYTES, &header, &ignored);
    file = (ka_file){found ? path : diagnostic->file, .text = found ? header.data : NULL,
                     .first_line = 1};
  }
  ka_text_put(text, "\n");
  ka_place_describe((ka_place){diagnostic->line ? &file : NULL, diagnostic->line},
                    diagnostic->message, text);
  ka_text_free(&header);
}

static void explain_log(const ka_source *source, const char *log, ka_error *error) {
  ka_text text = {0};
  ka_diagnostic diagnostic;
  const char *rest = log;
  for (int count = 0; count < KA_SHOWN_ERRORS && ka_log_next_error(&rest, &diagnostic); count++)
    describe_error(source, &diagnostic, &text);
  ka_error_set(error, "the program does not compile:%s%s", text.length ? "" : "\n",
               text.length ? text.data : log);
  ka_text_free(&text);
}

static bool compile(ka_plain *plain, ka_plain_build *build, ka_error *error) {
  ka_device *device = build->device;
  const ka_source *source = &plain->source;
  if (plain->is_spirv && !device->spirv)
    return KA_FAIL(
        error,
        "%s cannot load SPIR-V; PoCL 7 and Intel's CPU runtime can (conda-forge has them as "
        "pocl-cpu and intel-opencl-rt)",
        device->name);
  cl_int status;
  const char *text = plain->text.data;
  build->program =
      plain->is_spirv
          ? clCreateProgramWithIL(device->context, source->text, source->length, &status)
          : clCreateProgramWithSource(device->context, 1, &text, NULL, &status);
  if (status != CL_SUCCESS) return ka_cl_fail(error, "making the program", status);
  ka_text log = {0};
  const ka_entry whole = {device, .program = build->program};
  bool built = ka_program_compile(&whole, plain->flags.data, source->file, &log, error);
  if (log.length) explain_log(source, log.data, error);
  ka_text_free(&log);
  return built;
}

static ka_plain_build *add_build(ka_plain *plain, ka_plain_build *build, ka_error *error) {
  plain->memory.error = error;
  if (setjmp(plain->memory.escape)) return NULL;
  const ka_reflection from = {&plain->memory, &plain->source, plain->text.data, plain->flags.data};
  if (!compile(plain, build, error) || !ka_reflect(build, &from, error)) return NULL;
  return plain->builds = memcpy(ka_job_alloc(&plain->memory, sizeof *build), build, sizeof *build);
}

ka_plain_build *ka_plain_build_for(ka_plain *plain, ka_device *device, ka_error *error) {
  for (ka_plain_build *build = plain->builds; build; build = build->next)
    if (build->device == device) return build;
  ka_plain_build build = {device, .next = plain->builds}, *kept = add_build(plain, &build, error);
  if (!kept) close_build(&build);
  return kept;
}
