#include "io/openpmd.h"

#include "base/buffer.h"
#include "base/constants.h"
#include "base/error.h"

#include <string.h>

/* Powers of length, mass, time, current, temperature, amount and luminous intensity. */
static const double pure[7] = {0}, length[7] = {1}, momentum[7] = {1, 1, -1};
static const double mass[7] = {0, 1}, charge[7] = {0, 0, 1, 1};

const char *dk_openpmd_path(int component)
{
    static const char *const paths[DK_COMPONENTS] = {
        "position/x", "momentum/x", "position/y",      "momentum/y",  "position/z",
        "delta",      "id",         "lostTurn",        "lostElement", "lostCause",
        "momentum/z", "element",    "positionOffset/z"};
    return paths[component];
}

hid_t dk_openpmd_type(int component)
{
    if (component == DK_ID)
        return H5T_NATIVE_UINT64;
    if (component == DK_LOST_TURN || component == DK_LOST_ELEMENT || component == DK_ELEMENT)
        return H5T_NATIVE_INT32;
    return component == DK_LOST_CAUSE ? H5T_NATIVE_UINT8 : H5T_NATIVE_DOUBLE;
}

bool dk_openpmd_has(dk_content content, int component)
{
    if (component >= DK_LOST_TURN && component <= DK_LOST_CAUSE)
        return content == DK_CONTENT_BEAM;
    return component < DK_ELEMENT || content == DK_CONTENT_COORDINATES;
}

void dk_openpmd_moment_name(int column, char name[DK_STATISTIC_NAME])
{
    static const char *const names[] = {"turn", "element", "s", "alive"};
    if (column < DK_STATISTICS)
        dk_statistic_name(column, name);
    else
        dk_format(name, DK_STATISTIC_NAME, "%s", names[column - DK_STATISTICS]);
}

bool dk_openpmd_moment_is_real(int column)
{
    return column < DK_STATISTICS || column == DK_MOMENT_S;
}

const char *dk_openpmd_content(dk_content content)
{
    static const char *const contents[] = {"beam", "coordinates", "moments"};
    return contents[content];
}

void dk_openpmd_describe_file(dk_hdf5 *h, const dk_writer_def *def)
{
    const uint32_t extensions = 0, version = DK_FORMAT_VERSION;
    dk_hdf5_text(h, h->file, "openPMD", "1.1.0");
    dk_hdf5_attribute(h, h->file, "openPMDextension", H5T_NATIVE_UINT32, &extensions, 0);
    dk_hdf5_text(h, h->file, "basePath", "/data/%T/");
    dk_hdf5_text(h, h->file, "particlesPath", "particles/");
    dk_hdf5_text(h, h->file, "iterationEncoding", "groupBased");
    dk_hdf5_text(h, h->file, "iterationFormat", "/data/%T/");
    dk_hdf5_text(h, h->file, "software", "Driftkick");
    dk_hdf5_text(h, h->file, "softwareVersion", dk_version());
    dk_hdf5_attribute(h, h->file, "driftkickFormat", H5T_NATIVE_UINT32, &version, 0);
    dk_hdf5_text(h, h->file, "driftkickContent", dk_openpmd_content(def->content));
    dk_hdf5_number(h, h->file, "referenceEnergy_eV", def->reference.energy);
    dk_hdf5_close(h, dk_hdf5_group(h, h->file, "data"));
}

static void describe_record(dk_hdf5 *h, hid_t record, const double dimension[7])
{
    dk_hdf5_attribute(h, record, "unitDimension", H5T_NATIVE_DOUBLE, dimension, 7);
    dk_hdf5_number(h, record, "timeOffset", 0);
}

static void add_vector_record(dk_hdf5 *h, hid_t species, const char *name,
                              const double dimension[7])
{
    const hid_t record = dk_hdf5_group(h, species, name);
    describe_record(h, record, dimension);
    dk_hdf5_close(h, record);
}

static hid_t start_iteration(dk_hdf5 *h, const dk_writer_def *def, int32_t turn)
{
    char path[32];
    dk_format(path, sizeof path, "data/%d", turn);
    const double period = def->turn_length / (dk_reference_beta(&def->reference) * DK_LIGHT_SPEED);
    const hid_t iteration = dk_hdf5_group(h, h->file, path);
    dk_hdf5_number(h, iteration, "time", turn * period);
    dk_hdf5_number(h, iteration, "dt", period);
    dk_hdf5_number(h, iteration, "timeUnitSI", 1);
    dk_hdf5_close(h, dk_hdf5_group(h, iteration, "particles"));
    const hid_t species = dk_hdf5_group(h, iteration, "particles/beam");
    dk_hdf5_close(h, iteration);
    return species;
}

hid_t dk_openpmd_start_species(dk_hdf5 *h, const dk_writer_def *def, const dk_place *place,
                               hsize_t count, hsize_t chunk, hid_t columns[DK_COMPONENTS])
{
    /* Momenta are stored in units of p0, and stay pure numbers if that is unknown. */
    const dk_reference *r = &def->reference;
    const double p0 = dk_reference_beta(r) * r->energy * DK_ELEMENTARY_CHARGE / DK_LIGHT_SPEED;
    const hid_t species = start_iteration(h, def, place->turn);
    add_vector_record(h, species, "position", length);
    add_vector_record(h, species, "positionOffset", length);
    add_vector_record(h, species, "momentum", p0 > 0 ? momentum : pure);
    for (int i = 0; i < DK_COMPONENTS; i++) {
        const char *path = dk_openpmd_path(i);
        columns[i] = H5I_INVALID_HID;
        if (!dk_openpmd_has(def->content, i))
            continue;
        columns[i] = dk_hdf5_column(h, species, path, dk_openpmd_type(i), count, chunk);
        dk_hdf5_number(h, columns[i], "unitSI", strstr(path, "momentum") && p0 > 0 ? p0 : 1);
        if (!strchr(path, '/'))
            describe_record(h, columns[i], pure);
    }
    return species;
}

/* With a dimension, it is a record of its own. */
static void add_constant(dk_hdf5 *h, hid_t species, const char *path, double value, uint64_t count,
                         const double *dimension)
{
    const hid_t component = dk_hdf5_group(h, species, path);
    dk_hdf5_number(h, component, "value", value);
    dk_hdf5_attribute(h, component, "shape", H5T_NATIVE_UINT64, &count, 1);
    dk_hdf5_number(h, component, "unitSI", 1);
    if (dimension)
        describe_record(h, component, dimension);
    dk_hdf5_close(h, component);
}

void dk_openpmd_end_species(dk_hdf5 *h, const dk_writer_def *def, hid_t species, double s,
                            uint64_t count, hid_t twin)
{
    const dk_reference *r = &def->reference;
    const struct {
        const char *path;
        double value;
        const double *dimension;
    } constants[] = {
        {"positionOffset/x", 0, NULL},
        {"positionOffset/y", 0, NULL},
        {"charge", r->charge * DK_ELEMENTARY_CHARGE, charge},
        {"mass", r->mass * DK_ELEMENTARY_CHARGE / (DK_LIGHT_SPEED * DK_LIGHT_SPEED), mass},
        {"weighting", 1, pure}};
    for (size_t i = 0; i < DK_COUNT_OF(constants); i++) {
        const char *path = constants[i].path;
        if (twin > 0)
            dk_hdf5_check(h, H5Lcreate_hard(twin, path, species, path, H5P_DEFAULT, H5P_DEFAULT));
        else
            add_constant(h, species, path, constants[i].value, count, constants[i].dimension);
    }
    if (!dk_openpmd_has(def->content, DK_PLACE_S))
        add_constant(h, species, "positionOffset/z", s, count, NULL);
}
