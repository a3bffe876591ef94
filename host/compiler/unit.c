#include "compiler/unit.h"

#include "compiler/condition.h"
#include "compiler/preprocess.h"
#include "compiler/syntax.h"

#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Helpers that no kernel calls are kept in users' sources, so that their mistakes are reported.
bool ka_unit_keeps(const ka_unit *unit, const ka_definition *definition) {
  const ka_function *function = definition->function;
  if (function == unit->kernel->function) return definition == unit->kernel;
  return function->reached || (!function->borrowed && !unit->source->embedded);
}

bool ka_site_is_index(const ka_site *site) {
  return site->is_index && !(site->alias && site->alias->modified) && !site->array->modified &&
         site->array->type.space != KA_SPACE_LOCAL;
}

// Settles what could not be known until the whole body had been seen.
static void summarise_parameters(ka_unit *unit) {
  bool otherwise[KA_MAX_PARAMETERS] = {0};
  for (int i = 1; i < unit->site_count; i++) {
    const ka_site *site = &unit->sites[i];
    if (!site->array || site->array->parameter < 0) continue;
    if (!ka_site_is_index(site)) {
      otherwise[site->array->parameter] = true;
      continue;
    }
    unit->parameters[site->array->parameter].by_index = true;
    unit->narrow_index |=
        site->alias && site->alias->type.dtype && site->alias->type.dtype->size < 8;
  }
  for (int i = 0; i < unit->parameter_count; i++) {
    ka_parameter *parameter = &unit->parameters[i];
    const ka_symbol *symbol = unit->declared[i].symbol;
    if (symbol->modified && parameter->rank)
      ka_refuse(unit, unit->declared[i].begin, "'%s' is reassigned, so ka_at cannot follow it",
                parameter->name);
    parameter->written |= symbol->modified;
    parameter->flat |= symbol->modified;
    parameter->written &= !parameter->type.is_const && parameter->type.space == KA_SPACE_GLOBAL;
    parameter->only_by_index = !otherwise[i] && !symbol->derived.file && !symbol->modified;
  }
}

static void analyse(ka_unit *unit) {
  ka_job *job = &unit->job;
  unit->tokens = ka_preprocess(job, unit->source, unit->target);
  ka_unwrap_subscripted(&unit->tokens);
  ka_place last =
      unit->tokens.count ? unit->tokens.at[unit->tokens.count - 1].place : (ka_place){0};
  ka_tokens_add(job, &unit->tokens, (ka_token){ka_intern(job, "<end>", 5), .place = last});
  unit->notes = ka_job_alloc(job, (size_t)unit->tokens.count-- * sizeof *unit->notes);
  KA_APPEND(job, unit->sites, unit->site_count, (ka_site){0});
  ka_builtins_mark(job);
  ka_match_brackets(unit);
  ka_outline(unit);
  for (int i = 0; i < unit->definition_count; i++)
    if (unit->definitions[i]->body && ka_unit_keeps(unit, unit->definitions[i]))
      ka_walk(unit, unit->definitions[i]);
  ka_check_agreement(unit);
  ka_place_fences(unit);
  summarise_parameters(unit);
  ka_discount_short_loops(unit);
  ka_find_affine(unit);
}

static bool try_analyse(ka_unit *unit) {
  if (setjmp(unit->job.escape)) return false;
  analyse(unit);
  return true;
}

ka_unit *ka_unit_new(const ka_source *source, const ka_target *target, ka_error *error) {
  ka_unit *unit = calloc(1, sizeof *unit);
  if (!unit) {
    ka_error_set(error, "out of memory while reading the kernel's source");
    return NULL;
  }
  unit->source = source;
  unit->target = target;
  unit->job.error = error;
  if (try_analyse(unit)) return unit;
  ka_unit_free(unit);
  return NULL;
}

void ka_unit_free(ka_unit *unit) {
  ka_job_free(&unit->job);
  free(unit);
}

bool ka_unit_constant(ka_unit *unit, const char *name, int64_t *value, ka_error *error) {
  unit->job.error = error;
  if (setjmp(unit->job.escape)) return false;
  ka_token token = {ka_intern(&unit->job, name, strlen(name)), .kind = KA_TOKEN_NAME};
  if (!token.word->macro)
    return KA_FAIL(error, "'%s' is not defined, in `defines` or in the source", name);
  const ka_tokens expression = {&token, 1};
  *value = ka_evaluate(&unit->job, expression, token.place);
  return true;
}

uint64_t ka_unit_hash(const ka_unit *unit) {
  uint64_t hash = XXH3_64bits(unit->name, strlen(unit->name));
  for (int i = 0; i < unit->tokens.count; i++)
    hash =
        XXH3_64bits_withSeed(unit->tokens.at[i].word->text, unit->tokens.at[i].word->length, hash);
  return hash;
}

static void describe_access(const ka_site *site, int64_t index, int64_t length, ka_text *text) {
  ka_text_format(text, "index %" PRId64 " is out of bounds for ", index);
  if (site->role == KA_ROLE_AT || site->array->rank > 1)
    ka_text_format(text, "dimension %d of ", site->axis);
  ka_text_format(text, "'%s', of length %" PRId64, site->array->word->text, length);
}

void ka_site_describe(const ka_unit *unit, int number, int64_t index, int64_t length,
                      const char *label, ka_text *text) {
  const ka_site *site = &unit->sites[number];
  if (site->role == KA_ROLE_REPORT) {
    ka_text_format(text, "%s: index %" PRId64 " is out of range for length %" PRId64,
                   label ? label : unit->name, index, length);
    return;
  }
  ka_text message = {0};
  ka_text_format(&message, "kernel '%s': ", unit->name);
  if (site->role == KA_ROLE_ASSERT) {
    int open = site->token + 1;
    ka_text_put(&message, "assertion failed: ");
    ka_tokens_spell((ka_tokens){unit->tokens.at + open + 1, unit->notes[open].match - open - 1},
                    &message);
  } else if (site->role == KA_ROLE_AGREED) {
    ka_text_put(&message, "the items of a group disagree on `");
    ka_tokens_spell((ka_tokens){unit->tokens.at + site->begin, site->end - site->begin}, &message);
    ka_text_put(&message, "`, but all must reach the barrier or collective that depends on it; put "
                          "the condition around the accesses instead");
  } else {
    describe_access(site, index, length, &message);
  }
  ka_place_describe(unit->tokens.at[site->token].place, ka_text_string(&message), text);
  ka_text_free(&message);
}
