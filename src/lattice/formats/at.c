#include "lattice/formats/at.h"

#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>
#include <math.h>
#include <strings.h>

bool dk_at_has(dk_at_record record, const char *name)
{
    const int count = record.access->numbers(record.node, name, NULL, 0);
    return count != DK_AT_ABSENT && count != 0;
}

dk_status dk_at_numbers(dk_at_record record, const char *name, double *values, int count)
{
    const int found = record.access->numbers(record.node, name, values, count);
    if (found == DK_AT_NOT_NUMBERS)
        return DK_FAIL(DK_BAD_INPUT, "%s must hold real numbers", name);
    if (found > 0 && found != count)
        return DK_FAIL(DK_BAD_INPUT, "%s has %d numbers; it must have %d", name, found, count);
    for (int i = 0; i < found; i++)
        if (isnan(values[i]))
            return DK_FAIL(DK_BAD_INPUT, "%s holds NaN; give it a finite value", name);
    return DK_OK;
}

dk_status dk_at_integer(dk_at_record record, const char *name, int *value)
{
    double number = *value;
    DK_TRY(dk_at_numbers(record, name, &number, 1));
    if (number != floor(number) || fabs(number) > INT_MAX)
        return DK_FAIL(DK_BAD_INPUT, "%s is %g; it must be a whole number", name, number);
    *value = (int)number;
    return DK_OK;
}

/* 0 unless it is stated; AT stores NaN for an energy that it does not know. */
static double stated_energy(dk_at_record record, const char *name)
{
    double energy = 0;
    const int count = record.access->numbers(record.node, name, &energy, 1);
    return count == 1 && !isnan(energy) ? energy : 0;
}

dk_at_reader dk_at_begin(dk_source *source)
{
    source->def.reference.light_speed = true;
    return (dk_at_reader){.source = source};
}

/* A record of name, rest_energy and charge, or a name. "relativistic" is an electron. */
static dk_status read_particle(dk_at_reader *reader, dk_at_record record, const char *key)
{
    dk_reference *reference = &reader->source->def.reference;
    const dk_at_record particle = {record.access, record.access->child(record.node, key)};
    const double electron = reference->mass;
    char name[DK_AT_TEXT];
    double mass = 0;
    record.access->text(particle.node ? particle.node : record.node, particle.node ? "name" : key,
                        name);
    if (particle.node) {
        DK_TRY(dk_at_numbers(particle, "rest_energy", &mass, 1));
        DK_TRY(dk_at_numbers(particle, "charge", &reference->charge, 1));
    }
    if (mass != 0)
        reference->mass = mass;
    else if (*name && strcasecmp(name, "relativistic") != 0)
        DK_TRY(dk_reference_set_particle(reference, name));
    if (reference->mass < 2 * electron)
        return DK_OK;
    return dk_lattice_add_note(reader->source->lattice,
                               "as in AT, particles move at the speed of "
                               "light; name the particle to give them their true speed");
}

dk_status dk_at_add_parameters(dk_at_reader *reader, dk_at_record record)
{
    dk_source *source = reader->source;
    if (reader->has_parameters)
        return DK_OK;
    reader->has_parameters = true;
    source->def.reference.energy =
        stated_energy(record, dk_at_has(record, "energy") ? "energy" : "Energy");
    DK_TRY(dk_at_integer(record, "Periodicity", &source->periodicity));
    DK_TRY(dk_at_integer(record, "periodicity", &source->periodicity));
    return read_particle(reader, record, dk_at_has(record, "particle") ? "particle" : "Particle");
}

dk_status dk_at_add_record(dk_at_reader *reader, dk_at_record record)
{
    char class_name[DK_AT_TEXT];
    record.access->text(record.node, "Class", class_name);
    if (strcasecmp(class_name, "RingParam") == 0 ||
        (!*class_name && dk_at_has(record, "Periodicity"))) {
        const dk_status status = dk_at_add_parameters(reader, record);
        return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "RingParam");
    }
    double *energy =
        dk_at_has(record, "Frequency") ? &reader->cavity_energy : &reader->magnet_energy;
    *energy = fmax(*energy, stated_energy(record, "Energy"));
    return dk_at_put_element(reader, record, dk_lattice_count(reader->source->lattice));
}

void dk_at_end(dk_at_reader *reader)
{
    dk_reference *reference = &reader->source->def.reference;
    if (reference->energy == 0)
        reference->energy =
            reader->cavity_energy > 0 ? reader->cavity_energy : reader->magnet_energy;
}

const char *dk_at_attribute_name(size_t index)
{
    static const char *const names[] = {"FamName",
                                        "Class",
                                        "PassMethod",
                                        "Length",
                                        "T1",
                                        "T2",
                                        "R1",
                                        "R2",
                                        "RApertures",
                                        "EApertures",
                                        "Limits",
                                        "Axes",
                                        "GCR",
                                        "PolynomA",
                                        "PolynomB",
                                        "K",
                                        "MaxOrder",
                                        "NumIntSteps",
                                        "KickAngle",
                                        "FieldScaling",
                                        "FringeQuadEntrance",
                                        "FringeQuadExit",
                                        "fringeIntM0",
                                        "fringeIntP0",
                                        "BendingAngle",
                                        "EntranceAngle",
                                        "ExitAngle",
                                        "FullGap",
                                        "FringeInt1",
                                        "FringeInt2",
                                        "FringeBendEntrance",
                                        "FringeBendExit",
                                        "H1",
                                        "H2",
                                        "ByError",
                                        "gK",
                                        "X0ref",
                                        "RefDZ",
                                        "Voltage",
                                        "Frequency",
                                        "TimeLag",
                                        "PhaseLag",
                                        "Energy",
                                        "Voltages",
                                        "SigPhi",
                                        "SigVV",
                                        "M66",
                                        "Tijk",
                                        "Type",
                                        "MultipoleFringe"};
    _Static_assert(DK_COUNT_OF(names) <= 64, "the header promises no more");
    return index < DK_COUNT_OF(names) ? names[index] : NULL;
}

dk_status dk_at_put_elements(dk_lattice *lattice, size_t first, const dk_at_access *access,
                             void *const *nodes, size_t count)
{
    dk_source source = {.lattice = lattice, .def = dk_lattice_get_def(lattice)};
    dk_at_reader reader = {.source = &source, .in_memory = true};
    for (size_t i = 0; i < count; i++)
        DK_TRY(dk_at_put_element(&reader, (dk_at_record){access, nodes[i]}, first + i));
    return DK_OK;
}
