/* A Cyclone DDS program on idl/plant.idl: it sends three readings and prints the mean that comes back. */
#include <stdio.h>
#include "dds/dds.h"
#include "plant.h"

int main(void) {
  dds_entity_t participant = dds_create_participant(DDS_DOMAIN_DEFAULT, NULL, NULL);
  dds_entity_t readings = dds_create_topic(participant, &plant_Reading_desc, "plant/readings", NULL, NULL);
  dds_entity_t means = dds_create_topic(participant, &plant_Reading_desc, "plant/means", NULL, NULL);

  /* Cyclone DDS's defaults are a best-effort reader and a history of one sample. */
  dds_qos_t *qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(10));
  dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 0);
  dds_entity_t reader = dds_create_reader(participant, means, qos, NULL);
  dds_entity_t writer = dds_create_writer(participant, readings, qos, NULL);
  dds_delete_qos(qos);

  dds_entity_t matched = dds_create_waitset(participant);
  dds_set_status_mask(writer, DDS_PUBLICATION_MATCHED_STATUS);
  dds_waitset_attach(matched, writer, 0);
  if (dds_waitset_wait(matched, NULL, 0, DDS_SECS(30)) <= 0) return 1;
  for (int step = 0; step < 3; step++) dds_write(writer, &(plant_Reading){.sensor = 7, .celsius = 20 + step * 1.5});

  dds_entity_t answered = dds_create_waitset(participant);
  dds_waitset_attach(answered, dds_create_readcondition(reader, DDS_ANY_STATE), 0);
  if (dds_waitset_wait(answered, NULL, 0, DDS_SECS(30)) <= 0) return 1;
  plant_Reading mean;
  dds_sample_info_t info;
  if (dds_take(reader, (void *[]){&mean}, &info, 1, 1) != 1 || !info.valid_data) return 1;
  printf("C: the mean of sensor %d is %.1f\n", mean.sensor, mean.celsius);
  return dds_delete(participant) < 0;
}
