/* An example for the energy manager: which trip class and which place to act on.
 *
 * It uses the decoder that cantools generates from the DBC:
 *     tripcast dbc > tripcast.dbc && cantools generate_c_source --no-floating-point-numbers tripcast.dbc
 */
#include "receiver.h"
#include "tripcast.h"

#define TIMEOUT_MS 3000u
#define GUARDED_BYTES 7u
#define METRES_PER_STEP 10u
#define SECONDS_PER_STEP 10u

static const struct route_place NOWHERE = {0};

static uint8_t crc8_sae_j1850(const uint8_t *data, size_t size)
{
    uint8_t crc = 0xFFu;
    for (size_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = (uint8_t)((crc & 0x80u) ? (crc << 1) ^ 0x1D : crc << 1);
        }
    }
    return (uint8_t)~crc;
}

static bool timed_out(uint32_t heard_ms, uint32_t now_ms)
{
    return (uint32_t)(now_ms - heard_ms) >= TIMEOUT_MS;
}

void trip_receiver_hear(struct trip_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms)
{
    struct tripcast_trip_prediction_t frame;

    if (tripcast_trip_prediction_unpack(&frame, data, size) != 0 ||
        frame.checksum != crc8_sae_j1850(data, GUARDED_BYTES)) {
        receiver->trip_class = TRIP_CLASS_DEFAULT;
        return;
    }
    if (receiver->heard && frame.counter == receiver->counter) {
        return; /* a repeat is no sign of life */
    }
    bool usable = frame.calibration_id == receiver->calibration_id &&
                  (frame.status == TRIPCAST_TRIP_PREDICTION_STATUS_TRACKING_CHOICE ||
                   frame.status == TRIPCAST_TRIP_PREDICTION_STATUS_PRIOR_CHOICE);
    receiver->trip_class = usable ? frame.trip_class : TRIP_CLASS_DEFAULT;
    receiver->counter = frame.counter;
    receiver->heard = true;
    receiver->heard_ms = now_ms;
}

uint8_t trip_receiver_class(struct trip_receiver *receiver, uint32_t now_ms)
{
    if (timed_out(receiver->heard_ms, now_ms)) {
        receiver->trip_class = TRIP_CLASS_DEFAULT;
    }
    return receiver->trip_class;
}

static struct route_place place_in(const struct tripcast_route_place_t *frame)
{
    struct route_place place = NOWHERE;

    if (frame->run == TRIPCAST_ROUTE_PLACE_RUN_NOT_AVAILABLE_CHOICE ||
        frame->distance_to_terminal == TRIPCAST_ROUTE_PLACE_DISTANCE_TO_TERMINAL_NOT_AVAILABLE_CHOICE ||
        frame->time_to_terminal == TRIPCAST_ROUTE_PLACE_TIME_TO_TERMINAL_NOT_AVAILABLE_CHOICE) {
        return place;
    }
    place.located = true;
    place.run = frame->run;
    place.to_terminal_m = (uint16_t)(frame->distance_to_terminal * METRES_PER_STEP);
    place.to_terminal_s = (uint16_t)(frame->time_to_terminal * SECONDS_PER_STEP);
    if (frame->charge_target != TRIPCAST_ROUTE_PLACE_CHARGE_TARGET_NOT_AVAILABLE_CHOICE) {
        place.has_charge_target = true;
        place.charge_target_half_percent = frame->charge_target;
    }
    return place;
}

void route_receiver_hear(struct route_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms)
{
    struct tripcast_route_place_t frame;

    if (tripcast_route_place_unpack(&frame, data, size) != 0 ||
        frame.checksum != crc8_sae_j1850(data, GUARDED_BYTES)) {
        receiver->place = NOWHERE;
        return;
    }
    if (receiver->heard && frame.counter == receiver->counter) {
        return;
    }
    receiver->place = place_in(&frame);
    receiver->counter = frame.counter;
    receiver->heard = true;
    receiver->heard_ms = now_ms;
}

struct route_place route_receiver_place(struct route_receiver *receiver, struct trip_receiver *trip, uint32_t now_ms)
{
    if (timed_out(receiver->heard_ms, now_ms)) {
        receiver->place = NOWHERE;
    }
    return trip_receiver_class(trip, now_ms) == TRIP_CLASS_DEFAULT ? NOWHERE : receiver->place;
}
