/* A reference energy manager: the controller that `tripcast calibrate` simulates and tunes.
 *
 * It prices stored energy in fuel, and takes the engine power at which fuel and storage together cost least.
 * It is an example to port, with none of the protection that a real engine or storage needs.
 */
#include "energy_manager.h"

#include <math.h>

#define SPEED_UNIT_MPS 10.0f
#define STANDING_MPS (1.0f / 3.6f)
#define RESERVE_S 90.0f /* of the engine's best power */
#define TARGET_STEPS 200.0f

struct storage {
    float charge_kj;
    float available_kw;
    float price_g_per_kj;
};

void energy_manager_init(struct energy_manager *manager, const struct energy_calibration *calibration,
                         enum energy_strategy strategy)
{
    *manager = (struct energy_manager){.calibration = calibration, .strategy = strategy};
    manager->trip.calibration_id = calibration->calibration_id;
}

static float clamp(float value, float least, float most)
{
    return fminf(fmaxf(value, least), most);
}

/* The gains that the frames allow, and the target as a share of the window, or 0 where none is used. */
static const struct energy_gains *choose_gains(struct energy_manager *manager, uint32_t now_ms, float *target)
{
    const struct energy_calibration *calibration = manager->calibration;
    uint8_t trip_class = trip_receiver_class(&manager->trip, now_ms);
    struct route_place place = route_receiver_place(&manager->route, &manager->trip, now_ms);

    *target = 0.0f;
    if (manager->strategy == ENERGY_WITH_TARGET && place.has_charge_target) {
        *target = (float)place.charge_target_half_percent / TARGET_STEPS;
        return &calibration->with_target;
    }
    if (manager->strategy == ENERGY_BY_CLASS && trip_class != TRIP_CLASS_DEFAULT && trip_class <= ENERGY_MOST_CLASSES) {
        return &calibration->by_class[trip_class - 1];
    }
    return &calibration->baseline;
}

/* The most that the storage can give for a second. */
static float available_kw(const struct energy_calibration *calibration, float charge_kj)
{
    float until_empty_kw = 2.0f * charge_kj / (1.0f + sqrtf(1.0f + 4.0f * calibration->loss_per_kw2 * charge_kj));
    return fminf(until_empty_kw, calibration->discharge_kw);
}

/* The fuel that is equivalent to asking this of the storage for a second. */
static float storage_g(const struct energy_calibration *calibration, const struct storage *storage, float asked_kw)
{
    float power_kw = clamp(asked_kw, -calibration->charge_kw, calibration->discharge_kw);
    float drain_kj = power_kw + calibration->loss_per_kw2 * power_kw * power_kw;
    float drained_kj = clamp(drain_kj, storage->charge_kj - calibration->capacity_kj, storage->charge_kj);
    float unmet_kj = fmaxf(asked_kw - storage->available_kw, 0.0f);
    return storage->price_g_per_kj * drained_kj + calibration->unmet_g_per_kj * unmet_kj;
}

float energy_manager_step(struct energy_manager *manager, const struct energy_inputs *inputs, uint32_t now_ms)
{
    const struct energy_calibration *calibration = manager->calibration;
    float target;
    const struct energy_gains *gains = choose_gains(manager, now_ms, &target);

    float load = inputs->demand_kw / calibration->best_kw;
    float speed2 = (inputs->speed_mps / SPEED_UNIT_MPS) * (inputs->speed_mps / SPEED_UNIT_MPS);
    float standing = inputs->speed_mps < STANDING_MPS ? 1.0f : 0.0f;
    manager->load_8s += (load - manager->load_8s) / 8.0f;
    manager->load_60s += (load - manager->load_60s) / 60.0f;
    manager->load_600s += (load - manager->load_600s) / 600.0f;
    manager->km = inputs->charger_kw > 0.0f ? 0.0f : manager->km + inputs->speed_mps / 1000.0f;

    /* What stored energy is worth now, and how much the engine must gain to run. */
    float charge = clamp(inputs->charge, 0.0f, 1.0f);
    float aim = gains->aim + gains->aim_per_target * target + gains->aim_per_speed2 * speed2 +
                gains->aim_per_load_8s * manager->load_8s + gains->aim_per_load_600s * manager->load_600s +
                gains->aim_per_km * manager->km;
    float gap = fminf(aim - charge, gains->gap_limit);
    float shortage = fmaxf(1.0f - charge * calibration->capacity_kj / (RESERVE_S * calibration->best_kw), 0.0f);
    float price = gains->price + gains->price_per_gap * gap + gains->price_per_gap3 * gap * gap * gap +
                  gains->price_per_shortage * shortage;
    float start = gains->start + gains->start_per_gap * gap + gains->start_per_shortage * shortage +
                  gains->start_per_speed2 * speed2 + gains->start_per_load * load +
                  gains->start_per_load_60s * manager->load_60s;
    float stop = gains->stop + gains->stop_per_gap * gap + gains->stop_per_shortage * shortage +
                 gains->stop_per_speed2 * speed2 + gains->stop_per_load * load +
                 gains->stop_per_load_60s * manager->load_60s + gains->stop_standing * standing;
    float bar_g = (manager->running ? stop : start) * calibration->best_g_per_kj * calibration->best_kw;

    struct storage storage;
    storage.charge_kj = charge * calibration->capacity_kj;
    storage.available_kw = available_kw(calibration, storage.charge_kj);
    storage.price_g_per_kj = price * calibration->best_g_per_kj;

    /* The cheapest point at which to run it. */
    float demand_kw = inputs->demand_kw - inputs->charger_kw;
    float least_g = INFINITY, engine_kw = 0.0f;
    for (uint8_t point = 0; point < calibration->points; point++) {
        float asked_kw = demand_kw - calibration->engine_kw[point];
        float cost_g = calibration->fuel_g_per_s[point] + storage_g(calibration, &storage, asked_kw);
        if (cost_g < least_g) {
            least_g = cost_g;
            engine_kw = calibration->engine_kw[point];
        }
    }

    /* Whether to run it. It always runs when the storage alone cannot meet the demand. */
    float gain_g = storage_g(calibration, &storage, demand_kw) - least_g;
    manager->running = gain_g > bar_g || demand_kw > storage.available_kw;
    return manager->running ? engine_kw : 0.0f;
}
