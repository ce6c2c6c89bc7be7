/* A command's options as Cyclone DDS QoS. What the command does not name keeps Cyclone's default. */
#include <dds/dds.h>
#include "../line.h"

static dds_duration_t duration_option(const struct command *command, const char *name, double otherwise_ms) {
  const double ms = number_option(command, name, otherwise_ms);
  return isinf(ms) ? DDS_INFINITY : llround(ms * 1e6);
}

static int32_t limit_option(const struct command *command, const char *name) {
  const double limit = number_option(command, name, INFINITY);
  return isinf(limit) ? DDS_LENGTH_UNLIMITED : (int32_t)limit;
}

static dds_history_kind_t history_kind(const struct command *command, const char *name) {
  return option_is(command, name, "keep-all") ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST;
}

static int32_t history_depth(const struct command *command, const char *name) {
  return option_is(command, name, "keep-all") ? 1 : (int32_t)number_option(command, name, 1);
}

static void set_duration(dds_qos_t *qos, const struct command *c, const char *name, void (*set)(dds_qos_t *, dds_duration_t)) {
  if (text_option(c, name)) set(qos, duration_option(c, name, 0));
}

static void set_data(dds_qos_t *qos, const struct command *c, const char *name, void (*set)(dds_qos_t *, const void *, size_t)) {
  const char *text = text_option(c, name);
  if (text) set(qos, text, strlen(text));
}

static void set_representation(dds_qos_t *qos, const struct command *c) {
  const char *names[MAX_LIST];
  dds_data_representation_id_t ids[MAX_LIST];
  const int count = list_option(c, "representation", names);
  for (int i = 0; i < count; i++) {
    ids[i] = strcmp(names[i], "xcdr2") == 0 ? DDS_DATA_REPRESENTATION_XCDR2 : DDS_DATA_REPRESENTATION_XCDR1;
  }
  if (count > 0) dds_qset_data_representation(qos, (uint32_t)count, ids);
}

/* Each entity takes the policies that apply to it from this one object. The caller deletes it. */
static dds_qos_t *qos_of(const struct command *c) {
  dds_qos_t *qos = dds_create_qos();
  int kind;
  if ((kind = kind_option(c, "reliability")) >= 0) dds_qset_reliability(qos, kind, duration_option(c, "maxBlockingTimeMs", 100));
  if ((kind = kind_option(c, "durability")) >= 0) dds_qset_durability(qos, kind);
  if ((kind = kind_option(c, "liveliness")) >= 0) dds_qset_liveliness(qos, kind, duration_option(c, "livelinessLeaseMs", INFINITY));
  if ((kind = kind_option(c, "ownership")) >= 0) dds_qset_ownership(qos, kind);
  if ((kind = kind_option(c, "destinationOrder")) >= 0) dds_qset_destination_order(qos, kind);
  if ((kind = kind_option(c, "accessScope")) >= 0) {
    dds_qset_presentation(qos, kind, option_is(c, "coherentAccess", "true"), option_is(c, "orderedAccess", "true"));
  }
  if (text_option(c, "history")) dds_qset_history(qos, history_kind(c, "history"), history_depth(c, "history"));
  if (text_option(c, "durabilityHistory")) {
    dds_qset_durability_service(qos, 0, history_kind(c, "durabilityHistory"), history_depth(c, "durabilityHistory"),
                                DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
  }
  if (text_option(c, "maxSamples")) {
    dds_qset_resource_limits(qos, limit_option(c, "maxSamples"), limit_option(c, "maxInstances"), limit_option(c, "maxSamplesPerInstance"));
  }
  if (text_option(c, "ownershipStrength")) dds_qset_ownership_strength(qos, (int32_t)number_option(c, "ownershipStrength", 0));
  if (text_option(c, "autoDispose")) dds_qset_writer_data_lifecycle(qos, option_is(c, "autoDispose", "true"));
  if (text_option(c, "partition")) {
    const char *names[MAX_LIST];
    const int count = list_option(c, "partition", names);
    dds_qset_partition(qos, (uint32_t)count, names);
  }
  set_representation(qos, c);
  set_duration(qos, c, "deadlineMs", dds_qset_deadline);
  set_duration(qos, c, "latencyBudgetMs", dds_qset_latency_budget);
  set_duration(qos, c, "lifespanMs", dds_qset_lifespan);
  set_duration(qos, c, "minimumSeparationMs", dds_qset_time_based_filter);
  set_data(qos, c, "userData", dds_qset_userdata);
  set_data(qos, c, "topicData", dds_qset_topicdata);
  set_data(qos, c, "groupData", dds_qset_groupdata);
  return qos;
}
