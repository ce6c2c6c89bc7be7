// Decodes payloads into C structs with Cyclone DDS's serializer, and encodes the structs again. It makes no entity
// and opens no socket. "descriptors.h" lists the types.
// In, one a line: type index, XCDR version, 1 to swap bytes, body in hex.
// Out: body, serialized key and big-endian key in hex, each after a colon; or "refused".
#include <dds/dds.h>
#include <dds/ddsi/ddsi_cdrstream.h>
#include <dds/ddsi/ddsi_serdata_default.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "descriptors.h"

static void print_stream(dds_ostream_t *stream) {
  putchar(':');
  for (uint32_t i = 0; i < stream->m_index; i++) printf("%02x", stream->m_buffer[i]);
  dds_ostream_fini(stream);
}

static void print_keys(const dds_topic_descriptor_t *descriptor, const char *sample, uint32_t version) {
  struct ddsi_sertype_default type = {0};
  ddsi_sertype_default_desc_key_t keys[descriptor->m_nkeys + 1];
  for (uint32_t i = 0; i < descriptor->m_nkeys; i++) {
    keys[i].ops_offs = descriptor->m_keys[i].m_offset;
    keys[i].idx = descriptor->m_keys[i].m_idx;
  }
  type.type.keys.nkeys = descriptor->m_nkeys;
  type.type.keys.keys = keys;
  type.type.ops.ops = (uint32_t *)descriptor->m_ops;

  dds_ostream_t key;
  dds_ostream_init(&key, 0, version);
  dds_stream_write_key(&key, sample, &type);
  print_stream(&key);

  dds_ostreamBE_t big_endian;
  dds_ostreamBE_init(&big_endian, 0, version);
  dds_stream_write_keyBE(&big_endian, sample, &type);
  print_stream(&big_endian.x);
}

static void echo(const dds_topic_descriptor_t *descriptor, char *body, uint32_t size, uint32_t version, bool swap) {
  uint32_t end = 0;
  if (!dds_stream_normalize_data(body, &end, size, swap, version, descriptor->m_ops)) {
    printf("refused");
    return;
  }
  char *sample = calloc(1, descriptor->m_size);
  dds_istream_t in;
  dds_istream_init(&in, size, body, version);
  dds_stream_read(&in, sample, descriptor->m_ops);

  dds_ostream_t out;
  dds_ostream_init(&out, 0, version);
  dds_stream_write(&out, sample, descriptor->m_ops);
  print_stream(&out);
  print_keys(descriptor, sample, version);
}

int main(void) {
  unsigned index, version, swap;
  char *hex;
  while (scanf("%u %u %u %ms", &index, &version, &swap, &hex) == 4) {
    uint32_t size = strlen(hex) / 2;
    char *body = malloc(size);
    for (uint32_t i = 0; i < size; i++) body[i] = strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    echo(descriptors[index], body, size, version, swap);
    putchar('\n');
    fflush(stdout);
    free(body);
    free(hex);
  }
  return 0;
}
