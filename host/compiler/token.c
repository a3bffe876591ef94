#include "compiler/token.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static ka_word **slot_of(ka_job *job, const char *text, size_t length) {
  return &job->words[XXH3_64bits(text, length) & (job->word_slots - 1)];
}

static void link_word(ka_job *job, ka_word *word) {
  ka_word **slot = slot_of(job, word->text, word->length);
  word->next = *slot;
  *slot = word;
}

static void grow_words(ka_job *job) {
  ka_word **old = job->words;
  size_t old_slots = job->word_slots;
  job->word_slots = old ? 4 * old_slots : 512;
  job->words = ka_job_alloc(job, job->word_slots * sizeof(ka_word *));
  for (size_t i = 0; old && i < old_slots; i++)
    for (ka_word *word = old[i], *next; word; word = next) {
      next = word->next;
      link_word(job, word);
    }
}

ka_word *ka_intern(ka_job *job, const char *text, size_t length) {
  if (job->word_count >= job->word_slots) grow_words(job);
  for (ka_word *word = *slot_of(job, text, length); word; word = word->next)
    if (word->length == length && memcmp(word->text, text, length) == 0) return word;
  ka_word *word = ka_job_alloc(job, sizeof *word + length + 1);
  word->length = length;
  memcpy(word->text, text, length);
  link_word(job, word);
  job->word_count++;
  return word;
}

void ka_tokens_add(ka_job *job, ka_tokens *tokens, ka_token token) {
  // Long words count for more, or pasting could double one until memory ran out.
  job->token_count += 1 + (long)(token.word->length / 32);
  if (job->token_count > KA_MAX_TOKENS)
    ka_job_fail(job, token.place, "the source passes the limit of %d tokens as macros expand",
                KA_MAX_TOKENS);
  KA_APPEND(job, tokens->at, tokens->count, token);
}

bool ka_is_among(const ka_token *token, const char *texts) {
  while (*texts) {
    size_t length = strcspn(texts, " ");
    if (length == token->word->length && memcmp(texts, token->word->text, length) == 0) return true;
    texts += length + (texts[length] == ' ');
  }
  return false;
}

void ka_tokens_spell(ka_tokens tokens, ka_text *text) {
  for (int i = 0; i < tokens.count; i++) {
    if (i > 0 && tokens.at[i].spaced) ka_text_put(text, " ");
    ka_text_put(text, tokens.at[i].word->text);
  }
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Bytes outside ASCII count as letters: the driver decides whether it takes them.
static bool is_name_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c & 0x80;
}

// Joins each line that ends in a backslash to the next. Its newline moves to the end of the joined
// line, so that later lines keep their numbers.
static const char *splice_lines(ka_job *job, const char *text) {
  if (!strchr(text, '\\')) return text;
  char *joined = ka_job_alloc(job, strlen(text) + 1), *out = joined;
  for (size_t owed = 0; *text; text++) {
    size_t blanks = *text == '\\' ? strspn(text + 1, " \t") : 0;
    if (*text == '\\' && text[1 + blanks] == '\n') {
      text += 1 + blanks;
      owed++;
      continue;
    }
    *out++ = *text;
    for (; *text == '\n' && owed; owed--) *out++ = '\n';
  }
  return joined;
}

static size_t number_length(const char *text) {
  size_t n = 1;
  while (is_name_part(text[n]) || text[n] == '.' ||
         ((text[n] == '+' || text[n] == '-') && strchr("eEpP", text[n - 1])))
    n++;
  return n;
}

// An unclosed quote takes the rest of its line: it may be prose inside `#if 0`.
static size_t quoted_length(const char *text) {
  size_t n = 1;
  while (text[n] && text[n] != '\n' && text[n] != text[0])
    n += text[n] == '\\' && text[n + 1] && text[n + 1] != '\n' ? 2 : 1;
  return n + (text[n] == text[0]);
}

static size_t symbol_length(const char *text) {
  static const char longer[][4] = {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>",
                                   "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                   "*=",  "/=",  "%=",  "&=", "|=", "^=", "##"};
  for (size_t i = 0; i < sizeof longer / sizeof *longer; i++)
    if (*text == *longer[i] && strncmp(text, longer[i], strlen(longer[i])) == 0)
      return strlen(longer[i]);
  return 1;
}

static size_t measure(const char *text, uint8_t *kind) {
  if (is_digit(*text) || (*text == '.' && is_digit(text[1]))) {
    *kind = KA_TOKEN_NUMBER;
    return number_length(text);
  }
  if (*text == '"' || *text == '\'') {
    *kind = KA_TOKEN_QUOTED;
    return quoted_length(text);
  }
  size_t n = 0;
  while (is_name_part(text[n])) n++;
  *kind = n ? KA_TOKEN_NAME : KA_TOKEN_SYMBOL;
  return n ? n : symbol_length(text);
}

// Passes white space and comments, and notes them in the token that follows.
static const char *skip_space(ka_job *job, const char *text, ka_token *next) {
  for (;; next->spaced = true) {
    if (*text == '\n') {
      next->place.line++;
      next->starts_line = true;
      text++;
    } else if (*text && strchr(" \t\r\f\v", *text)) {
      text++;
    } else if (text[0] == '/' && text[1] == '/') {
      text += strcspn(text, "\n");
    } else if (text[0] == '/' && text[1] == '*') {
      const char *end = strstr(text + 2, "*/");
      if (!end) ka_job_fail(job, next->place, "this comment is never closed");
      for (; text < end + 2; text++) next->place.line += *text == '\n';
    } else {
      return text;
    }
  }
}

ka_tokens ka_lex(ka_job *job, const char *text, ka_place place) {
  ka_tokens tokens = {0};
  ka_token token = {.place = place, .starts_line = true};
  for (text = splice_lines(job, text); *(text = skip_space(job, text, &token));) {
    size_t length = measure(text, &token.kind);
    token.word = ka_intern(job, text, length);
    ka_tokens_add(job, &tokens, token);
    text += length;
    token = (ka_token){.place = token.place};
  }
  return tokens;
}
