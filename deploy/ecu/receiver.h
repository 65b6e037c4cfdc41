#ifndef TRIP_RECEIVER_H
#define TRIP_RECEIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRIP_CLASS_DEFAULT 0u /* use the default calibration */

/* Start with all fields zero, except calibration_id. */
struct trip_receiver {
    uint16_t calibration_id; /* of the model that this ECU was tuned for */
    uint8_t trip_class;
    uint8_t counter;
    bool heard;
    uint32_t heard_ms;
};

/* Call for each frame with tripcast's identifier. */
void trip_receiver_hear(struct trip_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms);

/* Call in each control cycle. Returns 1 to 4, or TRIP_CLASS_DEFAULT. */
uint8_t trip_receiver_class(struct trip_receiver *receiver, uint32_t now_ms);

#endif
