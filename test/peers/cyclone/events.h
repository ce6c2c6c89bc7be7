/* Prints what Cyclone DDS reports: samples, statuses and discovery. */
#include <dds/dds.h>
#include "../line.h"
#include "samples.h"

/* A writer or a reader, with a topic and a publisher or subscriber of its own. */
struct endpoint {
  char *name;
  const struct sample_type *type;
  dds_entity_t group, entity;
  struct endpoint *next;
};

static const char *state_of(const dds_sample_info_t *info) {
  return info->instance_state == DDS_IST_ALIVE ? "alive" : info->instance_state == DDS_IST_NOT_ALIVE_DISPOSED ? "disposed" : "no-writers";
}

/* Takes all there is, and writes each valid sample to `echo` if that is given. Returns their number, or an error. */
static int take_all(const struct endpoint *reader, dds_entity_t entity, const struct endpoint *echo) {
  const struct sample_type *type = reader->type;
  int valid = 0;
  dds_sample_info_t info;
  for (void *sample = NULL; dds_take(entity, &sample, &info, 1, 1) > 0; sample = NULL) {
    const struct identity identity = type->identify(sample);
    dds_return_t result = DDS_RETCODE_OK;
    if (info.valid_data) {
      void *expected = make_sample(type, identity);
      emit_sample(reader->name, identity.key, identity.seq, identity.size, state_of(&info), info.source_timestamp,
                  type->compare ? type->compare(sample, expected) : "");
      free_sample(type, expected);
      if (echo) result = dds_write(echo->entity, sample);
      valid++;
    } else {
      emit_instance(reader->name, identity.key, state_of(&info));
    }
    dds_return_loan(entity, &sample, 1);
    if (result < 0) return result;
  }
  return valid;
}

static void on_data_available(dds_entity_t entity, void *reader) {
  take_all(reader, entity, NULL);
}

#define ON_STATUS(status_name, report)                                                                     \
  static void on_##status_name(dds_entity_t entity, const dds_##status_name##_status_t status, void *endpoint) { \
    const char *name = ((const struct endpoint *)endpoint)->name;                                          \
    (void)entity;                                                                                          \
    report;                                                                                                \
  }

ON_STATUS(publication_matched, emit_count("matched", name, (int)status.current_count))
ON_STATUS(subscription_matched, emit_count("matched", name, (int)status.current_count))
ON_STATUS(offered_incompatible_qos, emit_incompatible(name, status.last_policy_id))
ON_STATUS(requested_incompatible_qos, emit_incompatible(name, status.last_policy_id))
ON_STATUS(offered_deadline_missed, emit_count("deadlineMissed", name, (int)status.total_count))
ON_STATUS(requested_deadline_missed, emit_count("deadlineMissed", name, (int)status.total_count))
ON_STATUS(liveliness_lost, emit_count("livelinessLost", name, (int)status.total_count))
ON_STATUS(liveliness_changed, emit_liveliness(name, (int)status.alive_count, (int)status.not_alive_count))
ON_STATUS(sample_lost, emit_count("sampleLost", name, (int)status.total_count))
ON_STATUS(sample_rejected, emit_count("sampleRejected", name, (int)status.total_count))

/* The caller deletes it. */
static dds_listener_t *listener_for(struct endpoint *endpoint, bool takes) {
  dds_listener_t *listener = dds_create_listener(endpoint);
  dds_lset_publication_matched(listener, on_publication_matched);
  dds_lset_subscription_matched(listener, on_subscription_matched);
  dds_lset_offered_incompatible_qos(listener, on_offered_incompatible_qos);
  dds_lset_requested_incompatible_qos(listener, on_requested_incompatible_qos);
  dds_lset_offered_deadline_missed(listener, on_offered_deadline_missed);
  dds_lset_requested_deadline_missed(listener, on_requested_deadline_missed);
  dds_lset_liveliness_lost(listener, on_liveliness_lost);
  dds_lset_liveliness_changed(listener, on_liveliness_changed);
  dds_lset_sample_lost(listener, on_sample_lost);
  dds_lset_sample_rejected(listener, on_sample_rejected);
  if (takes) dds_lset_data_available(listener, on_data_available);
  return listener;
}

#define MAX_PARTICIPANTS 256

static void on_participants(dds_entity_t reader, void *unused) {
  void *samples[MAX_PARTICIPANTS] = {NULL};
  dds_sample_info_t infos[MAX_PARTICIPANTS];
  const int alive = dds_read_mask(reader, samples, infos, MAX_PARTICIPANTS, MAX_PARTICIPANTS, DDS_ALIVE_INSTANCE_STATE);
  (void)unused;
  if (alive <= 0) return;
  dds_return_loan(reader, samples, alive);
  emit_count("participants", "", alive - 1);
}

static void on_endpoints(dds_entity_t reader, void *own_guid) {
  dds_sample_info_t info;
  for (void *sample = NULL; dds_take(reader, &sample, &info, 1, 1) > 0; sample = NULL) {
    const dds_builtintopic_endpoint_t *endpoint = sample;
    if (info.valid_data && memcmp(&endpoint->participant_key, own_guid, sizeof(dds_guid_t)) != 0) {
      /* Cyclone ends each copy with a NUL, and gives NULL for an empty one. */
      void *data[3] = {NULL};
      size_t size;
      dds_qget_userdata(endpoint->qos, &data[0], &size);
      dds_qget_topicdata(endpoint->qos, &data[1], &size);
      dds_qget_groupdata(endpoint->qos, &data[2], &size);
      emit_endpoint(endpoint->topic_name, data[0] ? data[0] : "", data[1] ? data[1] : "", data[2] ? data[2] : "");
      for (int i = 0; i < 3; i++) dds_free(data[i]);
    }
    dds_return_loan(reader, &sample, 1);
  }
}

static void watch_builtin_topic(dds_entity_t participant, dds_entity_t topic, dds_on_data_available_fn report, void *argument) {
  dds_listener_t *listener = dds_create_listener(argument);
  dds_lset_data_available(listener, report);
  dds_create_reader(participant, topic, NULL, listener);
  dds_delete_listener(listener);
}

static void watch_discovery(dds_entity_t participant) {
  static dds_guid_t own_guid;
  dds_get_guid(participant, &own_guid);
  watch_builtin_topic(participant, DDS_BUILTIN_TOPIC_DCPSPARTICIPANT, on_participants, NULL);
  watch_builtin_topic(participant, DDS_BUILTIN_TOPIC_DCPSPUBLICATION, on_endpoints, &own_guid);
  watch_builtin_topic(participant, DDS_BUILTIN_TOPIC_DCPSSUBSCRIPTION, on_endpoints, &own_guid);
}
