/* The line protocol's syntax, for the C and the C++ peer. README.md describes it. */
#ifndef LINE_H
#define LINE_H

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 64
#define MAX_LIST 64

/* "verb name=value name=value". The strings point into the line. */
struct command {
  const char *verb;
  int count;
  char *names[MAX_OPTIONS];
  char *values[MAX_OPTIONS];
};

static inline void parse_command(char *line, struct command *command) {
  char *rest;
  const char *verb = strtok_r(line, " \n", &rest);
  command->verb = verb ? verb : "";
  command->count = 0;
  for (char *word; command->count < MAX_OPTIONS && (word = strtok_r(NULL, " \n", &rest)); command->count++) {
    command->names[command->count] = strsep(&word, "=");
    command->values[command->count] = word;
  }
}

/* NULL if the option is absent. */
static inline char *text_option(const struct command *command, const char *name) {
  for (int i = 0; i < command->count; i++) {
    if (strcmp(command->names[i], name) == 0) return command->values[i];
  }
  return NULL;
}

static inline bool option_is(const struct command *command, const char *name, const char *value) {
  const char *text = text_option(command, name);
  return text && strcmp(text, value) == 0;
}

/* "Infinity" is read as such. */
static inline double number_option(const struct command *command, const char *name, double otherwise) {
  const char *text = text_option(command, name);
  return text ? strtod(text, NULL) : otherwise;
}

/* Splits a comma-separated value in place, so it can be called once for an option. */
static inline int list_option(const struct command *command, const char *name, const char *items[MAX_LIST]) {
  char *rest = text_option(command, name);
  int count = 0;
  if (rest && *rest == '\0') return 0;
  while (rest && count < MAX_LIST) items[count++] = strsep(&rest, ",");
  return count;
}

/* The place of an enumerated policy's value in the DDS specification's enumeration; -1 if the option is absent. */
static inline int kind_option(const struct command *command, const char *name) {
  static const char *const kinds[][4] = {
      {"best-effort", "reliable"},
      {"volatile", "transient-local", "transient", "persistent"},
      {"automatic", "manual-by-participant", "manual-by-topic"},
      {"shared", "exclusive"},
      {"by-reception-timestamp", "by-source-timestamp"},
      {"instance", "topic", "group"},
  };
  for (size_t policy = 0; policy < sizeof kinds / sizeof *kinds; policy++) {
    for (int kind = 0; kind < 4 && kinds[policy][kind]; kind++) {
      if (option_is(command, name, kinds[policy][kind])) return kind;
    }
  }
  return -1;
}

/* Prints one event as a line of JSON, from any thread. `members` is empty or starts with a comma. */
__attribute__((format(printf, 3, 4))) static inline void emit(const char *event, const char *name, const char *members, ...) {
  va_list arguments;
  va_start(arguments, members);
  flockfile(stdout);
  printf("{\"event\":\"%s\",\"name\":\"%s\"", event, name);
  vprintf(members, arguments);
  puts("}");
  fflush(stdout);
  funlockfile(stdout);
  va_end(arguments);
}

/* Answers the command in hand. `error` is NULL if it succeeded. */
static inline void reply(const char *error) {
  emit("done", "", ",\"error\":\"%s\"", error ? error : "");
}

/* What a reader took. `wrong` names the first member that differs from what key and seq imply, or is empty. */
static inline void emit_sample(const char *name, int key, unsigned seq, size_t size, const char *state,
                               long long timestamp, const char *wrong) {
  emit("sample", name, ",\"key\":%d,\"seq\":%u,\"size\":%zu,\"state\":\"%s\",\"timestampNs\":\"%lld\",\"wrong\":\"%s\"",
       key, seq, size, state, timestamp, wrong);
}

static inline void emit_instance(const char *name, int key, const char *state) {
  emit("instance", name, ",\"key\":%d,\"state\":\"%s\"", key, state);
}

static inline void emit_endpoint(const char *topic, const char *user, const char *of_topic, const char *group) {
  emit("endpoint", "", ",\"topic\":\"%s\",\"userData\":\"%s\",\"topicData\":\"%s\",\"groupData\":\"%s\"", topic, user,
       of_topic, group);
}

/* For the statuses that have one number to tell. */
static inline void emit_count(const char *event, const char *name, int count) {
  emit(event, name, ",\"count\":%d", count);
}

static inline void emit_incompatible(const char *name, unsigned policy_id) {
  emit("incompatible", name, ",\"policyId\":%u", policy_id);
}

static inline void emit_liveliness(const char *name, int alive, int not_alive) {
  emit("liveliness", name, ",\"alive\":%d,\"notAlive\":%d", alive, not_alive);
}

#endif
