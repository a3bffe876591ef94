#include "compiler/preprocess.h"

#include "compiler/condition.h"
#include "compiler/macro.h"
#include "support/embedded.h"
#include "support/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILES = 1024 };

typedef struct {
  ka_job *job;
  const ka_source *source;
  ka_tokens pending; // not yet expanded: a macro's arguments may span `#if` lines
  ka_tokens output;
  int depth, file_count;
} preprocessor;

// One `#if` with its `#elif` and `#else` parts.
typedef struct {
  ka_place place;
  bool live, settled, had_else;
} condition;

typedef struct {
  ka_file *file;
  condition open[KA_MAX_NESTING + 1]; // the first stands for the file itself
  int depth;
} file_state;

static void run_file(preprocessor *p, ka_file *file);

static ka_file *add_file(preprocessor *p, const char *name, const char *text, size_t length) {
  ka_job *job = p->job;
  job->source_bytes += length;
  if (job->source_bytes > KA_MAX_SOURCE_BYTES || ++p->file_count > MAX_FILES)
    ka_job_fail(job, (ka_place){0}, "%s takes the source past the limit of %zu bytes in %d files",
                name, KA_MAX_SOURCE_BYTES, MAX_FILES);
  if (!ka_source_check(name, text, length, job->error)) longjmp(job->escape, 1);
  char *clean = ka_job_alloc(job, length + 1), *out = clean;
  for (const char *c = ka_skip_byte_order_mark(text); c < text + length; c++)
    if (*c != '\r')
      *out++ = *c;
    else if (c[1] != '\n')
      *out++ = '\n';
  ka_file *file = ka_job_alloc(job, sizeof *file);
  *file = (ka_file){ka_job_copy(job, name, strlen(name)), .text = clean, .first_line = 1,
                    .next = job->files};
  return job->files = file;
}

static ka_file *known_file(preprocessor *p, const char *name) {
  ka_file *file = p->job->files;
  while (file && !(file->next && strcmp(file->name, name) == 0)) file = file->next;
  return file;
}

static ka_file *open_embedded(preprocessor *p, const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "kernels/%s", name);
  const ka_embedded *found = ka_embedded_find(path);
  if (!found) return NULL;
  ka_file *file = known_file(p, path);
  if (!file) file = add_file(p, path, found->data, found->size);
  file->embedded = true;
  return file;
}

static ka_file *open_in(preprocessor *p, const char *folder, const char *name, ka_place place) {
  char path[PATH_MAX], real[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : folder, name);
  if (!realpath(path, real)) return NULL;
  ka_file *file = known_file(p, real);
  if (file) return file;
  ka_text *text = ka_job_buffer(p->job);
  if (!ka_file_read(real, KA_MAX_SOURCE_BYTES, text, p->job->error))
    ka_job_fail(p->job, place, "%s", p->job->error->message);
  file = add_file(p, real, text->data, text->length);
  file->folder = ka_job_copy(p->job, path, (size_t)(strrchr(path, '/') - path));
  return file;
}

static ka_file *find_header(preprocessor *p, const ka_file *from, const char *name,
                            ka_place place) {
  ka_file *file = from->embedded ? open_embedded(p, name) : NULL;
  if (!file && from->folder) file = open_in(p, from->folder, name, place);
  if (!file && p->source->folder) file = open_in(p, p->source->folder, name, place);
  for (const char *const *folder = p->source->include; !file && *folder; folder++)
    file = open_in(p, *folder, name, place);
  if (file) return file;
  ka_job_fail(p->job, place,
              "cannot find '%s' beside the source or in a folder of the `include` option", name);
}

static void include(preprocessor *p, const ka_file *from, ka_tokens line, ka_place place) {
  ka_tokens spelling = line;
  if (line.count && line.at->kind == KA_TOKEN_NAME) {
    spelling = (ka_tokens){0};
    ka_macro_expand(p->job, line, &spelling);
  }
  ka_tokens_spell(spelling, ka_job_buffer(p->job));
  const char *name = ka_job_buffered(p->job);
  size_t length = strlen(name);
  if (length < 3 || !strchr("\"<", *name) || name[length - 1] != (*name == '<' ? '>' : '"'))
    ka_job_fail(p->job, place, "#include needs a file name in quotes");
  if (++p->depth > KA_MAX_INCLUDE_DEPTH)
    ka_job_fail(p->job, place,
                "includes nest deeper than the limit of %d; does a header include itself?",
                KA_MAX_INCLUDE_DEPTH);
  ka_file *file = find_header(p, from, ka_job_copy(p->job, name + 1, length - 2), place);
  if (!file->once) run_file(p, file);
  p->depth--;
}

// Loop hints may name macros; other pragmas go to the driver as they are.
static void add_pragma(preprocessor *p, ka_tokens line, ka_place place) {
  ka_tokens words = line;
  if (line.count && ka_is_among(line.at, "unroll clang")) {
    words = (ka_tokens){0};
    ka_macro_expand(p->job, line, &words);
  }
  ka_text *text = ka_job_buffer(p->job);
  ka_text_put(text, "#pragma ");
  ka_tokens_spell(words, text);
  ka_word *word = ka_intern(p->job, ka_job_buffered(p->job), text->length);
  ka_tokens_add(p->job, &p->output, (ka_token){word, place, .kind = KA_TOKEN_PRAGMA});
}

static void add_quoted_pragma(preprocessor *p, const ka_token *string) {
  ka_text *text = ka_job_buffer(p->job);
  for (size_t i = 1; i + 1 < string->word->length; i++) {
    i += string->word->text[i] == '\\';
    ka_text_add(text, &string->word->text[i], 1);
  }
  add_pragma(p, ka_lex(p->job, ka_job_buffered(p->job), string->place), string->place);
}

static void flush(preprocessor *p) {
  ka_tokens expanded = {0};
  ka_macro_expand(p->job, p->pending, &expanded);
  p->pending = (ka_tokens){0};
  for (int i = 0; i < expanded.count; i++) {
    const ka_token *token = &expanded.at[i];
    if (ka_is(token, "_Pragma") && i + 3 < expanded.count && token[2].kind == KA_TOKEN_QUOTED) {
      add_quoted_pragma(p, token + 2);
      i += 3;
    } else if (ka_is_among(token, "# ## \\")) {
      ka_job_fail(p->job, token->place, "stray '%s'", token->word->text);
    } else {
      KA_APPEND(p->job, p->output.at, p->output.count, *token);
    }
  }
}

static bool holds(ka_job *job, const ka_token *directive, ka_tokens line) {
  if (ka_is(directive, "else")) return true;
  if (ka_is_among(directive, "if elif")) return ka_evaluate(job, line, directive->place) != 0;
  if (line.count == 0 || line.at->kind != KA_TOKEN_NAME)
    ka_job_fail(job, directive->place, "#%s needs a name", directive->word->text);
  return (line.at->word->macro != NULL) == ka_is(directive, "ifdef");
}

static void run_conditional(ka_job *job, file_state *state, const ka_token *directive,
                            ka_tokens line) {
  if (ka_is_among(directive, "if ifdef ifndef")) {
    if (state->depth == KA_MAX_NESTING)
      ka_job_fail(job, directive->place, "#if nests deeper than the limit of %d", KA_MAX_NESTING);
    bool skipped = !state->open[state->depth].live;
    state->open[++state->depth] = (condition){directive->place, .settled = skipped};
  }
  condition *current = &state->open[state->depth];
  if (state->depth == 0 || (current->had_else && !ka_is(directive, "endif")))
    ka_job_fail(job, directive->place, "#%s has no #if to belong to", directive->word->text);
  if (ka_is(directive, "endif")) {
    state->depth--;
    return;
  }
  current->live = !current->settled && holds(job, directive, line);
  current->settled |= current->live;
  current->had_else = ka_is(directive, "else");
}

static void run_directive(preprocessor *p, file_state *state, const ka_token *directive,
                          ka_tokens line) {
  ka_place place = directive->place;
  if (ka_is_among(directive, "if ifdef ifndef elif else endif")) {
    run_conditional(p->job, state, directive, line);
    return;
  }
  if (!state->open[state->depth].live || ka_is_among(directive, "line warning") ||
      directive->kind == KA_TOKEN_NUMBER)
    return;
  flush(p);
  if (ka_is(directive, "define")) {
    ka_macro_define(p->job, line, place);
  } else if (ka_is(directive, "undef") && line.count) {
    line.at->word->macro = NULL;
  } else if (ka_is(directive, "include")) {
    include(p, state->file, line, place);
  } else if (ka_is(directive, "pragma")) {
    if (line.count && ka_is(line.at, "once"))
      state->file->once = true;
    else
      add_pragma(p, line, place);
  } else if (ka_is(directive, "error")) {
    ka_tokens_spell(line, ka_job_buffer(p->job));
    ka_job_fail(p->job, place, "#error %s", ka_job_buffered(p->job));
  } else {
    ka_job_fail(p->job, place, "cannot read the directive #%s", directive->word->text);
  }
}

static void run_file(preprocessor *p, ka_file *file) {
  ka_job *job = p->job;
  if (!file->tokens) {
    file->tokens = ka_job_alloc(job, sizeof *file->tokens);
    *file->tokens = ka_lex(job, file->text, (ka_place){file, 1});
  }
  const ka_tokens all = *file->tokens;
  job->token_count += all.count;
  if (job->token_count > KA_MAX_TOKENS)
    ka_job_fail(job, (ka_place){file, 1}, "the source passes the limit of %d tokens",
                KA_MAX_TOKENS);
  file_state state = {file, .open = {{.live = true}}};
  for (int i = 0; i < all.count;) {
    int start = i++;
    if (!all.at[start].starts_line || !ka_is(&all.at[start], "#")) {
      if (state.open[state.depth].live)
        KA_APPEND(job, p->pending.at, p->pending.count, all.at[start]);
      continue;
    }
    while (i < all.count && !all.at[i].starts_line) i++;
    if (i > start + 1)
      run_directive(p, &state, &all.at[start + 1], (ka_tokens){all.at + start + 2, i - start - 2});
  }
  if (state.depth) ka_job_fail(job, state.open[state.depth].place, "this #if has no #endif");
  flush(p);
}

static void define(ka_job *job, const char *definition, const char *origin) {
  ka_file *file = ka_job_alloc(job, sizeof *file);
  *file =
      (ka_file){origin, .text = ka_job_copy(job, definition, strlen(definition)), .first_line = 1};
  ka_place place = {file, 1};
  ka_macro_define(job, ka_lex(job, file->text, place), place);
}

static void predefine(ka_job *job, const char *name, size_t length, int value) {
  ka_text_format(ka_job_buffer(job), "%.*s %d", (int)length, name, value);
  define(job, ka_job_buffered(job), "kalua");
}

// The driver sees no `#if` of the user's, so whatever one may ask about must be known here. A name
// that is no whole number is defined as itself, which leaves its value to the driver.
static const char standard_numbers[] =
    "__OPENCL_VERSION__ 120,__OPENCL_C_VERSION__ 120,CL_VERSION_1_0 100,CL_VERSION_1_1 110,"
    "CL_VERSION_1_2 120,CL_VERSION_2_0 200,CL_VERSION_3_0 300,__ENDIAN_LITTLE__ 1,CHAR_BIT 8,"
    "CHAR_MAX 127,CHAR_MIN (-128),SCHAR_MAX 127,SCHAR_MIN (-128),UCHAR_MAX 255,SHRT_MAX 32767,"
    "SHRT_MIN (-32768),USHRT_MAX 65535,INT_MAX 2147483647,INT_MIN (-2147483647-1),"
    "UINT_MAX 0xffffffff,LONG_MAX 0x7fffffffffffffffL,LONG_MIN (-0x7fffffffffffffffL-1),"
    "ULONG_MAX 0xffffffffffffffffUL,FLT_DIG 6,FLT_MANT_DIG 24,FLT_RADIX 2,FLT_MAX_EXP 128,"
    "FLT_MIN_EXP (-125),FLT_MAX_10_EXP 38,FLT_MIN_10_EXP (-37),__has_builtin(name) 0,"
    "__has_attribute(name) 0,__has_feature(name) 0,__has_extension(name) 0";
static const char standard_names[] =
    "FLT_MAX,FLT_MIN,FLT_EPSILON,MAXFLOAT,HUGE_VALF,INFINITY,NAN,M_E_F,M_LOG2E_F,M_LOG10E_F,"
    "M_LN2_F,M_LN10_F,M_PI_F,M_PI_2_F,M_PI_4_F,M_1_PI_F,M_2_PI_F,M_2_SQRTPI_F,M_SQRT2_F,"
    "M_SQRT1_2_F,CLK_LOCAL_MEM_FENCE,CLK_GLOBAL_MEM_FENCE";
static const char double_numbers[] = "DBL_DIG 15,DBL_MANT_DIG 53,DBL_MAX_EXP 1024,"
                                     "DBL_MIN_EXP (-1021),DBL_MAX_10_EXP 308,DBL_MIN_10_EXP (-307)";
static const char double_names[] =
    "DBL_MAX,DBL_MIN,DBL_EPSILON,HUGE_VAL,M_E,M_LOG2E,M_LOG10E,M_LN2,M_LN10,M_PI,M_PI_2,M_PI_4,"
    "M_1_PI,M_2_PI,M_2_SQRTPI,M_SQRT2,M_SQRT1_2";

static void define_each(ka_job *job, const char *list, bool as_itself) {
  for (int length; *list; list += length + (list[length] == ',')) {
    length = (int)strcspn(list, ",");
    ka_text_format(ka_job_buffer(job), "%.*s %.*s", length, list, as_itself ? length : 0, list);
    define(job, ka_job_buffered(job), "kalua");
  }
}

static void predefine_all(ka_job *job, const ka_target *target) {
  define_each(job, standard_numbers, false);
  define_each(job, standard_names, true);
  for (const char *name = target->extensions; *(name += strspn(name, " "));) {
    size_t length = strcspn(name, " ");
    predefine(job, name, length, 1);
    name += length;
  }
  if (target->fp64) define_each(job, double_numbers, false);
  if (target->fp64) define_each(job, double_names, true);
  const struct {
    const char *name;
    int value;
  } traits[] = {{"KA_GPU", target->gpu_shape},
                {"KA_VECTOR_BYTES", target->vector_bytes},
                {"KA_SWEEPS", target->sweeps},
                {"KA_FP64", target->fp64},
                {"KA_HALF", target->half != KA_HALF_NONE},
                {"KA_PTX", target->shuffle == KA_SHUFFLE_PTX}};
  for (size_t i = 0; i < sizeof traits / sizeof *traits; i++)
    predefine(job, traits[i].name, strlen(traits[i].name), traits[i].value);
}

ka_tokens ka_preprocess(ka_job *job, const ka_source *source, const ka_target *target) {
  preprocessor p = {.job = job, .source = source};
  predefine_all(job, target);
  for (const char *const *definition = source->defines; *definition; definition++)
    define(job, *definition, "defines");
  ka_file *file = add_file(&p, source->file, source->text, source->length);
  file->first_line = source->first_line;
  file->folder = source->folder;
  file->embedded = source->embedded;
  run_file(&p, file);
  return p.output;
}
