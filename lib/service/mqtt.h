// Notices to an MQTT broker, through mosquitto_pub. One that stays connected holds the last will
// and tells us of each new connection, upon which all that the broker should retain is sent again.
// Each message is sent by another, since one publishes to a single topic.
#pragma once

#include "service/job_queue.h"
#include "service/notice.h"
#include "service/settings.h"

typedef struct Mqtt Mqtt;

// Both arguments are borrowed.
Mqtt *mqtt_create(const ListenSettings *settings, const Names *classes, Error *err);
void mqtt_take(Mqtt *mqtt, const Notice *notice);
// The descriptor to wait for, or NO_FD.
int mqtt_fd(const Mqtt *mqtt);
// Never waits. Returns the seconds until it is next due.
double mqtt_step(Mqtt *mqtt, bool is_readable);
// Whether messages are on their way to a broker that takes them.
bool mqtt_is_busy(const Mqtt *mqtt);
// The broker then publishes the will.
void mqtt_free(Mqtt *mqtt);
