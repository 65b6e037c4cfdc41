#ifndef ENERGY_MANAGER_H
#define ENERGY_MANAGER_H

#include "receiver.h"

#define ENERGY_MOST_POINTS 40
#define ENERGY_MOST_CLASSES 4

/* Four sums, each a constant and a weight for some inputs. docs/fuel.md explains them. */
struct energy_gains {
    float aim, aim_per_target, aim_per_speed2, aim_per_load_8s, aim_per_load_600s, aim_per_km, gap_limit;
    float price, price_per_gap, price_per_gap3, price_per_shortage;
    float start, start_per_gap, start_per_shortage, start_per_speed2, start_per_load, start_per_load_60s;
    float stop, stop_per_gap, stop_per_shortage, stop_per_speed2, stop_per_load, stop_per_load_60s, stop_standing;
};

/* `tripcast calibrate --ecu-header FILE.h` writes one. */
struct energy_calibration {
    uint16_t calibration_id;
    uint8_t points; /* at which the engine may run */
    float engine_kw[ENERGY_MOST_POINTS];
    float fuel_g_per_s[ENERGY_MOST_POINTS];
    float best_kw, best_g_per_kj, unmet_g_per_kj;
    float capacity_kj, loss_per_kw2, discharge_kw, charge_kw;
    struct energy_gains baseline, with_target, by_class[ENERGY_MOST_CLASSES];
};

/* What to use of tripcast's frames. Without them, each falls back on the baseline. */
enum energy_strategy { ENERGY_BASELINE, ENERGY_BY_CLASS, ENERGY_WITH_TARGET };

struct energy_inputs {
    float demand_kw; /* positive is consumption */
    float speed_mps;
    float charge;     /* 0 to 1, of the usable window */
    float charger_kw; /* on offer from the grid; 0 unless plugged in */
};

struct energy_manager {
    struct trip_receiver trip; /* pass the frames to these two */
    struct route_receiver route;
    const struct energy_calibration *calibration;
    enum energy_strategy strategy;
    bool running;
    float load_8s, load_60s, load_600s;
    float km; /* since charging */
};

void energy_manager_init(struct energy_manager *manager, const struct energy_calibration *calibration,
                         enum energy_strategy strategy);

/* Call once a second. Returns the power to ask of the engine, and sets manager->running. */
float energy_manager_step(struct energy_manager *manager, const struct energy_inputs *inputs, uint32_t now_ms);

#endif
