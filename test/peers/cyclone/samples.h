/* The samples of peer.idl. Every member follows from a key, a sequence number and a size. */
#include <dds/dds.h>
#include "peer.h"

#define NAME_PREFIX "an-instance-with-a-long-name-"

struct identity {
  int key;
  unsigned seq;
  size_t size;
};

struct sample_type {
  const char *name;
  const dds_topic_descriptor_t *descriptor;
  /* Fills zeroed memory. */
  void (*fill)(void *sample, struct identity identity);
  struct identity (*identify)(const void *sample);
  /* The first member that differs, or "". */
  const char *(*compare)(const void *actual, const void *expected);
};

static peer_Point point(unsigned n) {
  return (peer_Point){.x = n + 0.25, .y = (float)(n % 1000) / 2 + 1, .z = (int16_t)((int)(n % 1000) - 500)};
}

static bool same_point(const peer_Point *a, const peer_Point *b) {
  return a->x == b->x && a->y == b->y && a->z == b->z;
}

#define ALLOCATE(sequence, count)                                         \
  ((sequence)._length = (sequence)._maximum = (uint32_t)(count), (sequence)._release = true, \
   (sequence)._buffer = dds_alloc((count) * sizeof *(sequence)._buffer))

static void fill_sample(void *memory, struct identity identity) {
  peer_Sample *sample = memory;
  const unsigned seq = identity.seq;
  char label[64];
  snprintf(label, sizeof label, "track-%u-é€", seq);
  sample->id = identity.key;
  sample->seq = seq;
  sample->flag = seq % 2 == 1;
  sample->small = (uint8_t)(seq * 7 + (unsigned)identity.key);
  sample->letter = (char)('a' + seq % 26);
  sample->big = -(int64_t)(seq % 1000) * 9007199254740993LL - identity.key;
  sample->mode = (peer_Phase)(seq % 3);
  sample->track.label = dds_string_dup(label);
  sample->track.origin = point(seq);
  ALLOCATE(sample->track.path, seq % 4);
  for (unsigned i = 0; i < seq % 4; i++) sample->track.path._buffer[i] = point(seq + i + 1);
  ALLOCATE(sample->tags, seq % 3);
  for (unsigned i = 0; i < seq % 3; i++) sample->tags._buffer[i] = dds_string_dup(&"abcd"[(seq + i) % 5]);
  for (int i = 0; i < 6; i++) sample->grid[i / 3][i % 3] = (int)(seq % 1000) * i - 7;
  ALLOCATE(sample->payload, identity.size);
  for (size_t i = 0; i < identity.size; i++) sample->payload._buffer[i] = (uint8_t)(i + i / 251 + seq);
}

static struct identity identify_sample(const void *memory) {
  const peer_Sample *sample = memory;
  return (struct identity){sample->id, sample->seq, sample->payload._length};
}

static const char *compare_sample(const void *actual, const void *expected) {
  const peer_Sample *a = actual, *e = expected;
  if (a->flag != e->flag) return "flag";
  if (a->small != e->small) return "small";
  if (a->letter != e->letter) return "letter";
  if (a->big != e->big) return "big";
  if (a->mode != e->mode) return "mode";
  if (strcmp(a->track.label, e->track.label) != 0) return "track.label";
  if (!same_point(&a->track.origin, &e->track.origin)) return "track.origin";
  if (a->track.path._length != e->track.path._length) return "track.path";
  for (uint32_t i = 0; i < e->track.path._length; i++) {
    if (!same_point(&a->track.path._buffer[i], &e->track.path._buffer[i])) return "track.path";
  }
  if (a->tags._length != e->tags._length) return "tags";
  for (uint32_t i = 0; i < e->tags._length; i++) {
    if (strcmp(a->tags._buffer[i], e->tags._buffer[i]) != 0) return "tags";
  }
  if (memcmp(a->grid, e->grid, sizeof e->grid) != 0) return "grid";
  if (e->payload._length > 0 && memcmp(a->payload._buffer, e->payload._buffer, e->payload._length) != 0) return "payload";
  return "";
}

static void fill_named(void *memory, struct identity identity) {
  char name[64];
  snprintf(name, sizeof name, NAME_PREFIX "%d", identity.key);
  *(peer_Named *)memory = (peer_Named){.seq = identity.seq, .name = dds_string_dup(name)};
}

static struct identity identify_named(const void *memory) {
  const peer_Named *sample = memory;
  struct identity identity = {-1, sample->seq, 0};
  sscanf(sample->name, NAME_PREFIX "%d", &identity.key);
  return identity;
}

static const char *compare_named(const void *actual, const void *expected) {
  return strcmp(((const peer_Named *)actual)->name, ((const peer_Named *)expected)->name) == 0 ? "" : "name";
}

static void fill_keyless(void *memory, struct identity identity) {
  ((peer_Keyless *)memory)->seq = identity.seq;
}

static struct identity identify_keyless(const void *memory) {
  return (struct identity){0, ((const peer_Keyless *)memory)->seq, 0};
}

static void fill_extensible(void *memory, struct identity identity) {
  *(peer_Extensible *)memory = (peer_Extensible){.id = identity.key, .seq = identity.seq};
}

static struct identity identify_extensible(const void *memory) {
  const peer_Extensible *sample = memory;
  return (struct identity){sample->id, sample->seq, 0};
}

/* A type with no member beyond its identity has no `compare`. */
static const struct sample_type sample_types[] = {
    {"Sample", &peer_Sample_desc, fill_sample, identify_sample, compare_sample},
    {"Named", &peer_Named_desc, fill_named, identify_named, compare_named},
    {"Keyless", &peer_Keyless_desc, fill_keyless, identify_keyless, NULL},
    {"Extensible", &peer_Extensible_desc, fill_extensible, identify_extensible, NULL},
};

static void *make_sample(const struct sample_type *type, struct identity identity) {
  void *sample = dds_alloc(type->descriptor->m_size);
  type->fill(sample, identity);
  return sample;
}

static void free_sample(const struct sample_type *type, void *sample) {
  dds_sample_free(sample, type->descriptor, DDS_FREE_ALL);
}
