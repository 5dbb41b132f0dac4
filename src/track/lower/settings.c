#include "track/lower/settings.h"

#include "base/error.h"
#include "lattice/lattice.h"
#include "track/lower/plan.h"
#include "track/lower/splitting.h"
#include "track/lower/twins.h"

static dk_setting *settings_of(const dk_lowering *lowering)
{
    return (dk_setting *)lowering->settings.data;
}

static bool plans(const dk_lowering *lowering)
{
    return lowering->options.tolerance != DK_CONVERGED && lowering->options.method != DK_MAP2;
}

/* Check an element, and leave it converged if it is free. */
static dk_status settle(const dk_lowering *lowering, const dk_lattice *lattice, size_t index)
{
    const dk_element *element = dk_lattice_element(lattice, index);
    dk_setting *setting = &settings_of(lowering)[index];
    const double energy = setting->energy + element->energy_change;
    dk_status status = dk_check_lowering(lowering, element);
    if (status == DK_OK && element->energy_change != 0 &&
        energy <= lowering->lattice.reference.mass)
        status = DK_FAIL(DK_BAD_INPUT, "it stops the reference particle, leaving it %g eV in all",
                         energy);
    if (status != DK_OK)
        return DK_FAIL_AT(status, "element %zu (%.80s)", index, element->name);
    setting->splitting = (dk_splitting){0};
    if (dk_is_free(lowering, element)) {
        const dk_traits traits = dk_traits_of(element);
        setting->splitting = dk_converged_splitting(&traits);
    }
    return DK_OK;
}

static dk_status fill_settings(dk_lowering *lowering, const dk_lattice *lattice, bool *any_free)
{
    const size_t count = dk_lattice_count(lattice);
    DK_TRY(dk_buffer_append(&lowering->settings, NULL, count * sizeof(dk_setting)));
    dk_setting *settings = settings_of(lowering);
    double energy = lowering->lattice.reference.energy;
    for (size_t i = 0; i < count; i++) {
        const dk_element *element = dk_lattice_element(lattice, i);
        settings[i].energy = energy;
        energy += element->energy_change;
        lowering->turn_length += element->length;
    }
    DK_TRY(dk_find_twins(lattice, settings));
    for (size_t i = 0; i < count; i++) {
        if (settings[i].twin == i)
            DK_TRY(settle(lowering, lattice, i));
        settings[i].splitting = settings[settings[i].twin].splitting;
        *any_free = *any_free || settings[i].splitting.steps > 0;
    }
    return DK_OK;
}

static void stamp_changes(dk_buffer *settings, const dk_buffer *before, uint64_t revision)
{
    dk_setting *now = (dk_setting *)settings->data;
    const dk_setting *old = (const dk_setting *)before->data;
    for (size_t i = 0; i < settings->size / sizeof *now; i++) {
        const bool same = i < before->size / sizeof *old && now[i].energy == old[i].energy &&
                          dk_splittings_equal(now[i].splitting, old[i].splitting);
        now[i].stamp = same ? old[i].stamp : revision;
    }
}

static dk_status renew(dk_lowering *lowering, const dk_lattice *lattice, int threads)
{
    const dk_tracker_def *options = &lowering->options;
    if (options->tolerance != 0 && options->tolerance != DK_CONVERGED &&
        !(options->tolerance >= DK_LEAST_TOLERANCE))
        return DK_FAIL(DK_BAD_INPUT, "the tolerance is %g m; round-off allows no less than %g",
                       options->tolerance, DK_LEAST_TOLERANCE);
    bool any_free = false;
    lowering->lattice = dk_lattice_get_def(lattice);
    DK_TRY(fill_settings(lowering, lattice, &any_free));
    if (any_free && plans(lowering))
        return dk_plan_splittings(lowering, lattice, threads);
    lowering->revision = dk_lattice_revision(lattice);
    return DK_OK;
}

/* Redo the edited elements' settings alone. False if that is not enough, or one is refused. */
static bool amend(dk_lowering *lowering, const dk_lattice *lattice)
{
    const dk_revisions revisions = dk_lattice_revisions(lattice);
    const uint64_t known = lowering->revision;
    dk_setting *settings = settings_of(lowering);
    if (revisions.layout > known)
        return false;
    for (uint32_t i = 0, count = (uint32_t)dk_lattice_count(lattice); i < count; i++) {
        const bool edited = revisions.element[i] > known;
        if (edited || revisions.element[settings[i].twin] > known)
            settings[i].twin = i;
        if (edited && (settle(lowering, lattice, i) != DK_OK ||
                       (settings[i].splitting.steps > 0 && plans(lowering))))
            return false;
    }
    lowering->revision = revisions.latest;
    return true;
}

dk_status dk_lowering_update(dk_lowering *lowering, const dk_lattice *lattice, int threads)
{
    if (amend(lowering, lattice))
        return DK_OK;
    dk_lowering renewed = {.options = lowering->options};
    const dk_status status = renew(&renewed, lattice, threads);
    if (status == DK_OK)
        stamp_changes(&renewed.settings, &lowering->settings, dk_lattice_revisions(lattice).latest);
    dk_lowering_free(status == DK_OK ? lowering : &renewed);
    if (status == DK_OK)
        *lowering = renewed;
    return status;
}

void dk_lowering_free(dk_lowering *lowering)
{
    dk_buffer_free(&lowering->settings);
}
