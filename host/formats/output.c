#include "formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 512 << 10 };

bool ka_output_fail(const ka_output *output, ka_error *error) {
  return KA_FAIL(error, "cannot write %s: %s", output->draft.path, strerror(errno));
}

bool ka_output_open(ka_output *output, const char *path, ka_error *error) {
  if (!ka_draft_open(&output->draft, path, error)) return false;
  int descriptor = fcntl(output->draft.descriptor, F_DUPFD_CLOEXEC, 0);
  output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
  if (!output->stream) {
    ka_output_fail(output, error);
    if (descriptor >= 0) close(descriptor);
    ka_draft_discard(&output->draft);
    return false;
  }
  output->buffer = malloc(BUFFER_BYTES);
  setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_BYTES);
  return true;
}

bool ka_output_close(ka_output *output, bool complete, ka_error *error) {
  if (fclose(output->stream) != 0 && complete) complete = ka_output_fail(output, error);
  free(output->buffer);
  if (complete) return ka_draft_commit(&output->draft, error);
  ka_draft_discard(&output->draft);
  return false;
}
