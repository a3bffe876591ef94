// C's tokens, and the lexer that cuts a file into them.
#pragma once

#include "compiler/job.h"

#include <string.h>

// One spelling, stored once, with what it currently means to each stage.
typedef struct ka_word {
  struct ka_macro *macro;
  struct ka_symbol *symbol;
  struct ka_function *function;
  const struct ka_builtin *builtin;
  struct ka_word *next; // with the same hash
  size_t length;
  char text[];
} ka_word;

enum {
  KA_TOKEN_END,
  KA_TOKEN_NAME,
  KA_TOKEN_NUMBER,
  KA_TOKEN_QUOTED, // a string or a character
  KA_TOKEN_SYMBOL,
  KA_TOKEN_PRAGMA, // the whole line
};

typedef struct {
  ka_word *word;
  ka_place place;
  uint8_t kind;
  bool spaced;      // white space comes before it
  bool starts_line; // so a `#` here opens a directive
  bool frozen;      // named a macro within that macro's own expansion
} ka_token;

typedef struct ka_tokens {
  ka_token *at;
  int count;
} ka_tokens;

ka_word *ka_intern(ka_job *job, const char *text, size_t length);

// Adds a token, which counts towards the job's limit.
void ka_tokens_add(ka_job *job, ka_tokens *tokens, ka_token token);

// Cuts up text whose lines end in '\n'. Its first line is at `place`.
ka_tokens ka_lex(ka_job *job, const char *text, ka_place place);

// Writes tokens out, with single spaces where they had white space.
void ka_tokens_spell(ka_tokens tokens, ka_text *text);

static inline ka_tokens ka_tokens_from(ka_tokens tokens, int first) {
  return (ka_tokens){tokens.at + first, tokens.count - first};
}

static inline bool ka_is(const ka_token *token, const char *text) {
  return strcmp(token->word->text, text) == 0;
}

// Whether the token is one of `texts`, which are separated by spaces.
bool ka_is_among(const ka_token *token, const char *texts);
