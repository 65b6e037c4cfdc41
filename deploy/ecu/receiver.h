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

/* Call for each frame with the trip frame's identifier. */
void trip_receiver_hear(struct trip_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms);

/* Call in each control cycle. Returns 1 to 4, or TRIP_CLASS_DEFAULT. */
uint8_t trip_receiver_class(struct trip_receiver *receiver, uint32_t now_ms);

/* Unless the bus is located, all fields are zero. */
struct route_place {
    bool located;
    bool has_charge_target;
    uint8_t run;
    uint8_t charge_target_half_percent; /* 0 to 200, of the usable window */
    uint16_t to_terminal_m;
    uint16_t to_terminal_s;
};

/* Start with all fields zero. */
struct route_receiver {
    struct route_place place;
    uint8_t counter;
    bool heard;
    uint32_t heard_ms;
};

/* Call for each frame with the route frame's identifier. */
void route_receiver_hear(struct route_receiver *receiver, const uint8_t *data, size_t size, uint32_t now_ms);

/* Call in each control cycle. Runs and targets belong to one model, so a place counts only while the trip frame does. */
struct route_place route_receiver_place(struct route_receiver *receiver, struct trip_receiver *trip, uint32_t now_ms);

#endif
