// For each type in "descriptors.h", writes what it reads on "to/<type>" back on "from/<type>", until its input ends.
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>

#include "descriptors.h"

static dds_entity_t checked(dds_entity_t result, const char *what) {
  if (result >= 0) return result;
  fprintf(stderr, "%s: %s\n", what, dds_strretcode(result));
  exit(1);
}

static void echo(dds_entity_t reader, void *writer) {
  void *sample = NULL;
  dds_sample_info_t info;
  while (dds_take(reader, &sample, &info, 1, 1) == 1) {
    if (info.valid_data) dds_write((dds_entity_t)(intptr_t)writer, sample);
    dds_return_loan(reader, &sample, 1);
    sample = NULL;
  }
}

static dds_entity_t topic(dds_entity_t participant, const dds_topic_descriptor_t *type, const char *way) {
  char name[256];
  snprintf(name, sizeof name, "%s/%s", way, type->m_typename);
  for (char *at = name; *at; at++)
    if (*at == ':') *at = '_';
  return checked(dds_create_topic(participant, type, name, NULL, NULL), name);
}

int main(void) {
  dds_entity_t participant = checked(dds_create_participant(0, NULL, NULL), "participant");
  dds_qos_t *qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(1));
  dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 0);
  dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
  dds_qset_durability_service(qos, 0, DDS_HISTORY_KEEP_ALL, 0, -1, -1, -1);
  for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) {
    const dds_topic_descriptor_t *type = descriptors[i];
    intptr_t writer = checked(dds_create_writer(participant, topic(participant, type, "from"), qos, NULL), "writer");
    dds_listener_t *listener = dds_create_listener((void *)writer);
    dds_lset_data_available(listener, echo);
    checked(dds_create_reader(participant, topic(participant, type, "to"), qos, listener), "reader");
    dds_delete_listener(listener);
  }
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) continue;
  return dds_delete(participant) == 0 ? 0 : 1;
}
