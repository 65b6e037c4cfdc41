/* An example for the energy manager: which trip class to act on.
 *
 * It uses the decoder that cantools generates from the DBC:
 *     tripcast dbc > tripcast.dbc && cantools generate_c_source --no-floating-point-numbers tripcast.dbc
 */
#include "receiver.h"
#include "tripcast.h"

#define TIMEOUT_MS 3000u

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

void trip_receiver_hear(struct trip_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms)
{
    struct tripcast_trip_prediction_t frame;

    if (tripcast_trip_prediction_unpack(&frame, data, size) != 0 || frame.checksum != crc8_sae_j1850(data, 7)) {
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
    if ((uint32_t)(now_ms - receiver->heard_ms) >= TIMEOUT_MS) {
        receiver->trip_class = TRIP_CLASS_DEFAULT;
    }
    return receiver->trip_class;
}
