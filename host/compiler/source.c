#include "compiler/source.h"

#include <string.h>

const char *ka_skip_byte_order_mark(const char *text) {
  return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

bool ka_source_check(const char *name, const char *text, size_t length, ka_error *error) {
  if (length > KA_MAX_SOURCE_BYTES)
    return KA_FAIL(error, "%s is larger than the limit of %zu bytes", name, KA_MAX_SOURCE_BYTES);
  return !memchr(text, '\0', length) ||
         KA_FAIL(error, "%s holds a zero byte; if it is UTF-16, save it as UTF-8", name);
}

static const char *copy_string(ka_job *job, const char *string) {
  return string ? ka_job_copy(job, string, strlen(string)) : NULL;
}

static const char *const *copy_strings(ka_job *job, const char *const *strings) {
  size_t count = 0;
  while (strings[count]) count++;
  const char **copies = ka_job_alloc(job, (count + 1) * sizeof(char *));
  for (size_t i = 0; i < count; i++) copies[i] = copy_string(job, strings[i]);
  return copies;
}

bool ka_source_copy(const ka_source *from, ka_source *to, ka_job *job, ka_error *error) {
  job->error = error;
  if (setjmp(job->escape)) return false;
  *to = *from;
  to->text = ka_job_copy(job, from->text, from->length);
  to->file = copy_string(job, from->file);
  to->folder = copy_string(job, from->folder);
  to->kernel = copy_string(job, from->kernel);
  to->defines = copy_strings(job, from->defines);
  to->include = copy_strings(job, from->include);
  size_t count = 1;
  while (from->types[count - 1]) count++;
  to->types = memcpy(ka_job_alloc(job, count * sizeof(ka_dtype *)), from->types,
                     count * sizeof(ka_dtype *));
  return true;
}
