/* The reference energy manager, for a test to call. */
#include "calibration.h"

static struct energy_manager manager;

void begin(int strategy)
{
    energy_manager_init(&manager, &ENERGY_CALIBRATION, (enum energy_strategy)strategy);
}

void hear(const uint8_t *trip_frame, const uint8_t *route_frame, uint32_t now_ms)
{
    trip_receiver_hear(&manager.trip, trip_frame, 8, now_ms);
    route_receiver_hear(&manager.route, route_frame, 8, now_ms);
}

float step(float demand_kw, float speed_mps, float charge, float charger_kw, uint32_t now_ms)
{
    struct energy_inputs inputs = {demand_kw, speed_mps, charge, charger_kw};
    return energy_manager_step(&manager, &inputs, now_ms);
}
